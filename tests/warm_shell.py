#!/usr/bin/env python3
"""A shell for DVC that runs `python stages/...` in a fork of a process that has the libraries loaded.

The tests run hundreds of stages, and each would spend seconds on importing the same libraries.
With no arguments this is that process, and its standard input is the socket to listen on.
"""

import json
import os
import shlex
import socket
import sys

LIBRARIES = (
    "cloudhabit",  # first, for its settings; each stage imports its own modules
    "great_expectations",
    "matplotlib.figure",
    "mlflow.store.model_registry.sqlalchemy_store",
    "mlflow.store.tracking.sqlalchemy_store",
    "onnxruntime.quantization",
    "pyarrow.parquet",
    "sklearn.cluster",
    "sklearn.svm",
    "torchvision",
)
STREAMS = [0, 1, 2]


def ask(command):
    """The exit status. A fork that crashes sends none."""
    with socket.socket(socket.AF_UNIX) as server:
        server.connect(os.environ["WARM_SHELL"])
        socket.send_fds(server, [b"."], STREAMS)
        server.sendall(json.dumps([shlex.split(command)[1:], os.getcwd(), dict(os.environ)]).encode())  # noqa: PTH109
        server.shutdown(socket.SHUT_WR)
        return int(server.recv(8) or 1)


def run_stage(client):
    import runpy
    import traceback

    for given, own in zip(socket.recv_fds(client, 1, len(STREAMS))[1], STREAMS, strict=True):
        os.dup2(given, own)
    sys.argv, folder, variables = json.load(client.makefile())
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(variables)
    status = 0
    try:
        runpy.run_path(sys.argv[0], run_name="__main__")
    except SystemExit as stop:
        if isinstance(status := stop.code or 0, str):
            print(status, file=sys.stderr)
            status = 1
    except Exception:
        traceback.print_exc()
        status = 1
    sys.stdout.flush()
    client.sendall(str(status).encode())


def serve():
    import gc
    from importlib import import_module

    listener = socket.socket(fileno=os.dup(0))
    gc.disable()
    while client := listener.accept()[0]:
        for name in LIBRARIES:
            import_module(name)
        gc.freeze()
        if not (child := os.fork()):
            gc.enable()
            run_stage(client)
            os._exit(0)
        client.close()
        os.waitpid(child, 0)


if __name__ == "__main__":
    if len(sys.argv) == 1:
        serve()
    elif sys.argv[-1].startswith("python stages/"):
        sys.exit(ask(sys.argv[-1]))
    else:
        os.execv("/bin/sh", ["sh", *sys.argv[1:]])
