"""Everything Prefect. Importing this package sets the defaults that Prefect reads when it is first imported."""

import os

HEARTBEAT_S = 30  # the shortest that Prefect allows, so that a dead run is soon noticed

_DEFAULTS = {
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_FLOWS_HEARTBEAT_FREQUENCY": str(HEARTBEAT_S),
}
for _name, _value in _DEFAULTS.items():
    os.environ.setdefault(_name, _value)
