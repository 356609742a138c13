"""Every program that a test starts loads this. It notes and stops any call beyond this machine."""

import os
import sys

OWN = (None, "", "localhost", "127.0.0.1", "::1", "0.0.0.0", "::")


def _watch(event, arguments):
    if event in ("socket.connect", "socket.sendto"):
        host = arguments[1][0] if isinstance(arguments[1], tuple) else None
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0].decode() if isinstance(arguments[0], bytes) else arguments[0]
    else:
        return
    if host not in OWN and host != os.uname().nodename:
        with open(os.environ["CONNECTIONS_LOG"], "a") as log:  # noqa: PTH123
            print(event, host, *sys.argv[:3], file=log)
        raise OSError(f"the tests allow no connection to {host}")


sys.addaudithook(_watch)
