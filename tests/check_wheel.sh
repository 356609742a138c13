#!/usr/bin/env bash
# The base install must classify sheets and photos with no torch and no network, and carry the templates.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/my café" && cd "$scratch/my café"

"$root/.venv/bin/python" -m pip wheel --quiet --no-deps "$root"
"$root/.venv/bin/python" -m venv clean
clean/bin/python -m pip install --quiet --no-compile --constraint "$root/constraints.txt" ./*.whl

export PYTHONPATH="$root/tests/offline" CONNECTIONS_LOG="$scratch/connections"
clean/bin/python - <<'PYTHON'
from importlib.util import find_spec
from pathlib import Path

from PIL import Image

import cloudhabit
from cloudhabit.particles.probes.cpi.simulation.sheets import write_demo

assert find_spec("torch") is None
for template in ("template", "pipelines/sky", "pipelines/lidar"):
    for name in ("dvc.yaml", "params.yaml", "stages/train.py"):
        assert (Path(cloudhabit.__file__).parent / "ops" / template / name).stat().st_size > 200
write_demo(Path("demo"))
Image.new("RGB", (400, 300), (70, 120, 200)).save("sky.jpg")
PYTHON
clean/bin/cloudhabit classify demo/campaigns -o particles.nc
clean/bin/cloudhabit report particles.nc -o report.html
for answer in genus cover type; do
  clean/bin/cloudhabit sky "$answer" sky.jpg -o "$answer.csv"
done
test ! -e "$CONNECTIONS_LOG"
