"""Starting the service."""

import os
import socket
from pathlib import Path

import bentoml

from cloudhabit.api.guard import is_loopback
from cloudhabit.api.settings import KEY_VARIABLE, MODEL_VARIABLE, api_key
from cloudhabit.errors import InputError
from cloudhabit.models.runtime import load_model
from cloudhabit.ops.references import bundle_folder
from cloudhabit.terminal import say


def run_server(reference: str | None, host: str, port: int) -> None:
    """Serve until stopped. BentoML restarts a failing worker for ever, so faults are sought first."""
    if not is_loopback(host) and not api_key():
        raise InputError(f"Other machines could reach {host}, so set {KEY_VARIABLE} to a secret first")
    host = socket.gethostbyname(host)
    try:
        socket.create_server((host, port)).close()
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}:{port} ({os.strerror(error.errno or 0)}); choose another"
        ) from None
    with bundle_folder(reference) as folder:
        say(f"Serving {load_model(folder).card.label} at http://{host}:{port}")
        os.environ[MODEL_VARIABLE] = str(folder.resolve())
        service = "cloudhabit.api.service:Cloudhabit"
        bentoml.serve(service, host=host, port=port, working_dir=str(Path(__file__).parent), blocking=True)
