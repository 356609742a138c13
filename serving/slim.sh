#!/bin/sh
# Takes out of a virtual environment what the service never reads. Usage: slim.sh ENVIRONMENT
set -eu
python=$1/bin/python
"$python" -m pip uninstall --quiet --yes pip setuptools
cd "$1"/lib/python3*/site-packages

# The libraries' own tests, and files for compilers and type checkers.
find . -type d \( -name tests -o -name __pycache__ \) -prune -exec rm -r {} +
find . -type f \( -name '*.c' -o -name '*.cc' -o -name '*.cpp' -o -name '*.h' -o -name '*.a' \
  -o -name '*.pyx' -o -name '*.pxd' -o -name '*.pxi' -o -name '*.pyi' \) -delete

# ONNX Runtime's Python module holds its own copy of the C library. Arrow Flight is a network protocol.
rm -f onnxruntime/capi/libonnxruntime.so* pyarrow/*_flight*

# Debugging symbols. The libraries in *.libs were rewritten for their wheels, and strip can break those.
find . -type f -name '*.so*' -not -path '*.libs/*' -exec strip --strip-unneeded {} +

# This fails if too much is gone.
"$python" -B -c 'import cloudhabit.cli.main, cloudhabit.mlops.registry, cloudhabit.service.service'
