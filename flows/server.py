"""The Prefect server: the configured one, or one started here on loopback."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

import httpx
from prefect.client.orchestration import get_client
from prefect.settings import PREFECT_API_URL, temporary_settings

from movielights.storage.errors import MovieLightsError, UsageError

_START_S = 180
# If this process is killed, its end of the pipe closes, and the server lets go of its port.
_PREFECT_UNTIL_STDIN_ENDS = """
import os, runpy, signal, threading
threading.Thread(target=lambda: (os.read(0, 1), os.kill(os.getpid(), signal.SIGTERM)), daemon=True).start()
runpy.run_module("prefect", run_name="__main__")
"""


def check_server() -> None:
    """Fail with a plain message if a server is configured and does not answer."""
    if address := PREFECT_API_URL.value():
        with get_client(sync_client=True) as client:
            if error := client.api_healthcheck():
                raise MovieLightsError(
                    f"The Prefect server at {address} does not answer ({error}). "
                    "Start it, or unset PREFECT_API_URL to run with no server."
                )


@contextmanager
def running_server(port: int) -> Iterator[str]:
    """Gives the address of its API."""
    if address := PREFECT_API_URL.value():
        check_server()
        yield address
        return
    with socket.socket() as trial:
        if trial.connect_ex(("127.0.0.1", port)) == 0:
            raise UsageError(
                f"Port {port} is in use. Choose another with --port, or set PREFECT_API_URL to use that server."
            )
    origin = f"http://127.0.0.1:{port}"
    command = [sys.executable, "-P", "-c", _PREFECT_UNTIL_STDIN_ENDS]
    command += ["server", "start", "--host", "127.0.0.1", "--port", str(port)]
    variables = os.environ | {"PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": origin, "PREFECT_API_URL": f"{origin}/api"}
    # In a session of its own, so that Ctrl-C leaves it up while the deployments shut down.
    with subprocess.Popen(
        command, env=variables, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, start_new_session=True
    ) as server:
        try:
            _wait_until_up(f"{origin}/api", server)
            with temporary_settings({PREFECT_API_URL: f"{origin}/api"}):
                yield f"{origin}/api"
        finally:
            server.terminate()


def _wait_until_up(address: str, server: subprocess.Popen[bytes]) -> None:
    deadline = time.monotonic() + _START_S
    while server.poll() is None and time.monotonic() < deadline:
        try:
            httpx.get(f"{address}/health", trust_env=False)
        except httpx.TransportError:
            time.sleep(0.3)
        else:
            return
    raise MovieLightsError("The Prefect server did not start. `prefect server start` will show why.")
