"""A script that runs a Prefect server on the listening socket that it inherits, until its standard input closes."""

import os
import socket
import sys
import threading

import uvicorn
from prefect.server.api.server import create_app

_LAST_REQUESTS_S = 5  # as long as Prefect gives its own temporary server to stop


def main(descriptor: str, kind: str) -> None:
    def stop_with_parent() -> None:
        os.read(0, 1)  # returns when the parent's end of the pipe closes, even if the parent was killed
        server.should_exit = True

    app = create_app(ephemeral=kind == "temporary", final=True)
    server = uvicorn.Server(uvicorn.Config(app, log_level="error", timeout_graceful_shutdown=_LAST_REQUESTS_S))
    threading.Thread(target=stop_with_parent, daemon=True).start()
    server.run([socket.socket(fileno=int(descriptor))])


if __name__ == "__main__":
    main(*sys.argv[1:])
