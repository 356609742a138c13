"""Taking a port."""

import socket

from cloudhabit.errors import InputError


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port))
    except OSError as error:
        raise InputError(f"Cannot listen on {host}:{port}; choose another. {error.strerror}") from None
