import os
import subprocess
import sys

import httpx
import psutil
from helpers import free_port, wait_for, write_own_modules


def test_a_deployment_runs_against_serve(site):
    """From a folder with a tasks.py of its own, and with no server configured. The server ends with `serve`."""
    write_own_modules(site.folder)
    (site.library / "B/trailers/trailer.mp4").unlink()
    port = free_port()
    api = f"http://127.0.0.1:{port}/api"
    variables = {name: value for name, value in os.environ.items() if not name.startswith(("PREFECT_", "PYTHON"))}
    variables |= {"PREFECT_HOME": str(site.folder / "prefect"), "PREFECT_SERVER_ANALYTICS_ENABLED": "false"}
    command = [sys.executable, *f"-m movielights serve library --store store --port {port}".split()]
    with subprocess.Popen(command, cwd=site.folder, env=variables, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert f"127.0.0.1:{port}" in server.stdout.readline()
            run = [sys.executable, "-m", "prefect", "deployment", "run", "build-movielights/default", "--watch"]
            subprocess.run(run, env=variables | {"PREFECT_API_URL": api}, check=True, timeout=300)
            runs = httpx.post(f"{api}/task_runs/filter").json()
            foreign = httpx.get(f"{api}/health", headers={"Origin": "https://example.org"})
        finally:
            server.kill()
    assert "B" not in site.positives()
    assert [run["name"] for run in runs if ": " in run["name"]] == ["labels: B.mp4"]
    assert "access-control-allow-origin" not in foreign.headers
    wait_for(lambda: not any(each.laddr.port == port and each.status == "LISTEN" for each in psutil.net_connections()))
