#!/usr/bin/env bash
# The base install must classify sheets and photos with no torch and no network, and carry the templates.
# The wheel is built from the sdist, so that one lacks nothing either.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/my café" && cd "$scratch/my café"

(cd "$root" && .venv/bin/python -m hatchling build --target sdist --directory "$scratch")
"$root/.venv/bin/python" -m pip wheel --quiet --no-deps --no-cache-dir "$scratch"/*.tar.gz
"$root/.venv/bin/python" -m venv clean
clean/bin/python -m pip install --quiet --no-compile --constraint "$root/constraints.txt" ./*.whl

export XDG_CACHE_HOME="$scratch/cache" PYTHONPATH="$root/tests/offline" CONNECTIONS_LOG="$scratch/connections"
clean/bin/python - "$root" <<'PYTHON'
import sys
import tomllib
from importlib.util import find_spec
from pathlib import Path

from PIL import Image

import cloudhabit
from cloudhabit.particles.probes.cpi.simulation.sheets import write_demo

assert find_spec("torch") is None
root, templates = Path(sys.argv[1]), Path(cloudhabit.__file__).parent / "templates"
build = tomllib.loads((root / "pyproject.toml").read_text(encoding="utf-8"))["tool"]["hatch"]["build"]
for name in build["targets"]["wheel"]["force-include"]:
    for file in [root / name, *(root / name).rglob("*")]:
        if file.is_file() and "__pycache__" not in file.parts:
            assert (templates / file.relative_to(root)).read_bytes() == file.read_bytes(), file
write_demo(Path("demo"))
Image.new("RGB", (400, 300), (70, 120, 200)).save("sky.jpg")
PYTHON
clean/bin/cloudhabit classify demo/campaigns -o particles.nc
clean/bin/cloudhabit report particles.nc -o report.html
clean/bin/cloudhabit summarise particles.nc --by size -o sizes.nc
clean/bin/python -c '
import pathlib
import cloudhabit.service.explorer.server
from cloudhabit.service.explorer.opening import explore_table
search = explore_table(pathlib.Path("particles.nc"), None, None).similarity
search.thread.join()
assert search.index, search.failure'
for answer in genus cover type; do
  clean/bin/cloudhabit sky "$answer" sky.jpg -o "$answer.csv"
done
test ! -e "$CONNECTIONS_LOG"
