"""Running the installed commands as a user does."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pandas as pd
import psutil

SHARED = Path(__file__).parents[2] / "shared" / "data"
GIT = ("git", "-c", "user.name=test", "-c", "user.email=test@localhost")


def environment(**extra):
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    return os.environ | path | {name: str(value) for name, value in extra.items()}


def run(*command, cwd=None, status=0, **variables):
    """Everything that the command printed."""
    done = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env=environment(**variables),
        capture_output=True,
        text=True,
        timeout=900,
    )
    printed = done.stdout + done.stderr
    assert done.returncode == status, printed
    assert "Traceback" not in printed, printed
    return printed


@contextmanager
def started(*command, cwd=None, stdin=None, **variables):
    """A program in the background. It and its children end with the block."""
    process = subprocess.Popen(
        list(map(str, command)),
        cwd=cwd,
        env=environment(**variables),
        stdin=stdin,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background shell ignores it
    )
    try:
        yield process
    finally:
        family = []
        with suppress(psutil.NoSuchProcess):
            family = psutil.Process(process.pid).children(recursive=True) if process.poll() is None else []
        process.kill()
        for child in family:
            with suppress(psutil.NoSuchProcess):
                child.kill()
        process.wait()


def wait_for(condition, process=None, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert process is None or process.poll() is None, "the program stopped"
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.03)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def serving(*arguments, command="serve", cwd=None, port=None, **variables):
    """A client of a real `cloudhabit serve`, `label` or `explore` on loopback, with its `process`."""
    port = port or free_port()
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
        started(
            *("cloudhabit", command, "--port", port, *arguments),
            cwd=cwd,
            **dict.fromkeys(("XDG_STATE_HOME", "BENTOML_HOME", "TMPDIR"), scratch)
            | {"CLOUDHABIT_WORKERS": 1}
            | variables,
        ) as server,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120, trust_env=False) as client,
    ):

        def ready():
            with suppress(httpx.TransportError):
                return client.get("/readyz" if command == "serve" else "/").status_code == 200

        wait_for(ready, server)
        client.process = server
        yield client


PREDICT = """
import sys, mlflow, pandas as pd
model, output, *names = sys.argv[1:]
files = pd.DataFrame({"file": [open(name, "rb").read() for name in names], "name": names})
mlflow.pyfunc.load_model(model).predict(files).to_parquet(output)
"""


def mlflow_rows(model, names, cwd):
    """The answer of MLflow's own loader, in a program that knows nothing of cloudhabit."""
    with tempfile.TemporaryDirectory() as scratch:
        run(
            sys.executable,
            "-c",
            PREDICT,
            model,
            f"{scratch}/rows",
            *names,
            cwd=cwd,
            MLFLOW_DISABLE_TELEMETRY="true",
        )
        return pd.read_parquet(f"{scratch}/rows")
