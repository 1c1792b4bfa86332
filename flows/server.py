"""The Prefect server: the configured one, or one started here on loopback, behind a secret.

Whoever can reach a server can have `serve` run any code. That holds for a temporary server too, as it shares its
database with that of `serve`.
"""

import atexit
import os
import secrets
import shlex
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import httpx
from prefect.client.orchestration import get_client
from prefect.settings import (
    PREFECT_API_AUTH_STRING,
    PREFECT_API_URL,
    PREFECT_HOME,
    PREFECT_SERVER_API_AUTH_STRING,
    get_current_settings,
    temporary_settings,
)

from movielights.storage.atomic import staged
from movielights.storage.errors import MovieLightsError, UsageError


@contextmanager
def any_server() -> Iterator[None]:
    """Use the configured server, or else a temporary one that lasts as long as this process."""
    check_server()
    with temporary_settings({} if PREFECT_API_URL.value() else _temporary_server()):
        yield


@contextmanager
def server_with_ui(port: int) -> Iterator[list[str]]:
    """Use the configured server, or else start one. Gives the lines that tell a user how to reach it."""
    check_server()
    with ExitStack() as stack:
        signing_in, credentials = [], ""
        if not PREFECT_API_URL.value():
            if not (secret := PREFECT_SERVER_API_AUTH_STRING.value()):
                secret, credentials = _kept_secret(), f" {_read_secret_in_shell()}"
                signing_in = [f"Sign in with the line in {_secret_file()}, which only you can read."]
            stack.enter_context(temporary_settings(stack.enter_context(_local_server("with UI", port, secret))))
        address = PREFECT_API_URL.value()
        if PREFECT_API_AUTH_STRING.value() and not signing_in:
            signing_in = ["Sign in with its user:password, which other terminals need in PREFECT_API_AUTH_STRING."]
        yield [
            f"Prefect's UI is at {address.removesuffix('/api')}",
            *signing_in,
            "To start a run from another terminal:",
            f"  export PREFECT_API_URL={shlex.quote(address)}{credentials}",
        ]


def check_server() -> None:
    """Fail with a plain message if a server is configured, and does not answer or does not let us in."""
    if not (address := PREFECT_API_URL.value()):
        return
    try:
        with get_client(sync_client=True) as client:
            client.hello()
    except httpx.HTTPError as error:
        if isinstance(error, httpx.HTTPStatusError) and error.response.status_code == httpx.codes.UNAUTHORIZED:
            raise UsageError(
                f"The Prefect server at {address} needs its user:password in PREFECT_API_AUTH_STRING. "
                f"If `movielights serve` started it, run: export {_read_secret_in_shell()}"
            ) from error
        raise MovieLightsError(
            f"The Prefect server at {address} does not answer ({error}). "
            "Start it, or unset PREFECT_API_URL to run with no server."
        ) from error


@contextmanager
def blaming_server() -> Iterator[None]:
    """Turn a failed request to Prefect into an error that ends the run, and is not taken for a file's fault."""
    try:
        yield
    except httpx.HTTPError as error:
        address = PREFECT_API_URL.value()
        if not (address and str(error.request.url).startswith(address)):
            raise
        raise MovieLightsError(
            f"The connection to the Prefect server at {address} was lost ({error!r}). "
            "What was finished is kept, and the next run goes on from there."
        ) from error


@cache
def _temporary_server() -> dict[Any, str]:
    """It is stopped only at exit, when Prefect has sent it the last logs and events."""
    atexit.register((stack := ExitStack()).close)
    return stack.enter_context(_local_server("temporary", 0, PREFECT_SERVER_API_AUTH_STRING.value() or _new_secret()))


@contextmanager
def _local_server(kind: str, port: int, secret: str) -> Iterator[dict[Any, str]]:
    """Gives the settings with which a client reaches it. Port 0 is any free one."""
    try:
        # Listening from the start, so that no other program can take the port and be sent the secret.
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise UsageError(
            f"Port {port} cannot be used: {os.strerror(error.errno or 0)}. "
            "Choose another with --port, or set PREFECT_API_URL to use a server that is running."
        ) from error
    origin = "http://{}:{}".format(*listener.getsockname())
    variables = {
        **os.environ,
        **get_current_settings().to_environment_variables(exclude_unset=True),
        "PREFECT_API_URL": f"{origin}/api",
        "PREFECT_API_AUTH_STRING": secret,
        "PREFECT_SERVER_API_AUTH_STRING": secret,
        "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": origin,  # by default, any page that is open in a browser
        "PREFECT_SERVER_UI_API_URL": "/api",  # relative, so that the UI also works at localhost or through a tunnel
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
    }
    with listener:
        server = subprocess.Popen(
            [sys.executable, "-P", Path(__file__).with_name("server_process.py"), str(listener.fileno()), kind],
            env=variables,
            pass_fds=[listener.fileno()],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            start_new_session=True,  # so that Ctrl-C leaves it up while the runs report how they ended
        )
    with server:
        try:
            # This is answered when the server is ready, however busy the machine is, and fails if the server dies.
            httpx.get(f"{origin}/api/health", timeout=None, trust_env=False)
        except httpx.TransportError as error:
            raise MovieLightsError("The Prefect server did not start. `prefect server start` will show why.") from error
        yield {PREFECT_API_URL: f"{origin}/api", PREFECT_API_AUTH_STRING: secret}


def _kept_secret() -> str:
    """The same at each start, so that terminals and browsers stay signed in. One that others can read is replaced."""
    file = _secret_file()
    if not file.exists() or file.stat().st_mode & 0o077 or not file.read_text().strip():
        with staged(file) as new:
            new.touch(0o600)
            new.write_text(f"{_new_secret()}\n")
    return file.read_text().strip()


def _new_secret() -> str:
    return f"admin:{secrets.token_urlsafe()}"


def _secret_file() -> Path:
    return PREFECT_HOME.value().absolute() / "movielights-secret"


def _read_secret_in_shell() -> str:
    return f'PREFECT_API_AUTH_STRING="$(cat {shlex.quote(str(_secret_file()))})"'
