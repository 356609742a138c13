#!/usr/bin/env bash
# The serve image must build, start, ask for its key, and give the library's rows for a simulated sheet.
# It uses Docker if an engine runs. If not, it uses buildah, on a base that mmdebstrap makes from Debian,
# with the Python that micromamba fetches.
set -euo pipefail
cd "$(dirname "$0")/.."
python=python$(cat .python-version)
as_root=$([ "$(id -u)" = 0 ] || echo sudo)
# buildah's vfs driver copies every layer whole, and a disk can take minutes to delete them.
if [ "$(df -BG --output=avail /dev/shm 2> /dev/null | tr -dc 0-9)" -ge 8 ] 2> /dev/null \
  && ! grep -q " /dev/shm .*noexec" /proc/mounts; then
  scratch=$(mktemp -d /dev/shm/cloudhabit.XXXXXX)
else
  scratch=$(mktemp -d)
fi
name=cloudhabit-check-$$
port=$("$python" -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
key=$("$python" -c 'import secrets; print(secrets.token_hex())')
settings=(--env CLOUDHABIT_MODEL= --env CLOUDHABIT_WORKERS=1 --env "CLOUDHABIT_API_KEY=$key")

start_with_docker() {
  trap 'docker rm --force "$name"; docker rmi "$name"; rm -rf "$scratch"' EXIT
  docker build --target serve --tag "$name" .
  docker run --name "$name" --publish "127.0.0.1:$port:3000" "${settings[@]}" "$name" &
  server=$!
}

start_with_buildah() {
  local base command buildah=(${as_root:+"$as_root"} env BUILDAH_ISOLATION=chroot buildah
    --root "$scratch/store" --runroot "$scratch/run" --storage-driver vfs)
  trap stop_buildah EXIT

  # The wheels are fetched out here, so the build needs none of this machine's pip settings.
  "$python" -m pip wheel --quiet --wheel-dir "$scratch/wheels" --constraint constraints.txt '.[serve]' hatchling
  printf '[global]\nno-index = true\nfind-links = /mnt\nquiet = 1\n' > "$scratch/pip.conf"

  base=$(awk '$1 == "FROM" && $4 == "base" {print $2}' Dockerfile)
  $as_root mmdebstrap --quiet --variant=apt --include=ca-certificates bookworm "$scratch/base.tar"
  micromamba create --quiet --yes --root-prefix "$scratch/mamba" --prefix "$scratch/python" \
    --relocate-prefix /usr/local --override-channels --channel conda-forge "python=$(cat .python-version)"
  "${buildah[@]}" from --name base scratch
  "${buildah[@]}" add --quiet base "$scratch/base.tar" /
  "${buildah[@]}" add --quiet base "$scratch/python" /usr/local
  "${buildah[@]}" config --env PATH=/usr/local/bin:/usr/sbin:/usr/bin base
  "${buildah[@]}" commit --quiet --rm base "docker.io/library/$base"

  "${buildah[@]}" bud --pull-never --format docker --target serve --tag "$name" \
    --volume "$scratch/wheels:/mnt:ro" --volume "$scratch/pip.conf:/etc/pip.conf:ro" .
  "${buildah[@]}" from --pull-never --name "$name" "$name"
  read -ra command <<< "$("${buildah[@]}" inspect --format '{{range .Docker.Config.Cmd}}{{.}} {{end}}' "$name")"
  # It shares this machine's network, so it is kept to loopback.
  "${buildah[@]}" run "${settings[@]}" "$name" -- "${command[@]}" --host 127.0.0.1 --port "$port" &
  server=$!
}

stop_buildah() {
  if [ -n "${server:-}" ]; then # a signal to buildah would leave the service's workers running
    $as_root .venv/bin/python -c '
import psutil, sys
for process in psutil.Process(int(sys.argv[1])).children(recursive=True):
    if process.name() == "cloudhabit":
        process.terminate()' "$server" || true
    wait "$server" || true
  fi
  $as_root rm -rf "$scratch"
}

if docker info > /dev/null 2>&1; then start_with_docker; else start_with_buildah; fi

# CI builds the image while it installs.
for _ in {1..900}; do test -e .venv/.installed || sleep 1; done

PYTHONPATH=tests .venv/bin/python - "$server" "$port" "$key" "$scratch/demo" <<'PYTHON'
import sys
from contextlib import suppress
from pathlib import Path

import httpx
import psutil
from programs import wait_for

import cloudhabit
from cloudhabit.particles.probes.known import DEFAULT_PROBE

server, port, key, demo = sys.argv[1:]
client = httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120, trust_env=False)


def ready():
    assert psutil.pid_exists(int(server)), "the container stopped"
    with suppress(httpx.TransportError):
        return client.get("/readyz").is_success


DEFAULT_PROBE.write_demo(Path(demo))
sheet = min(Path(demo).glob("campaigns/*/*.png"))
wait_for(ready, seconds=180)
upload = {"files": (sheet.name, sheet.read_bytes())}
assert client.post("/v1/particles", files=upload).status_code == 401
client.headers["Authorization"] = f"Bearer {key}"
rows = client.post("/v1/particles", files=upload).raise_for_status().json()["particles"]
columns = ["particle_id", "habit", "model"]
assert [[row[name] for name in columns] for row in rows] == cloudhabit.classify(sheet)[columns].to_numpy().tolist()
for layout in ("csv", "parquet", "nc"):  # each has a compiled library of its own
    client.post("/v1/particles", files=upload, params={"format": layout}).raise_for_status()
print(f"The image classified {len(rows)} frames")
PYTHON
