import movielights.flows  # noqa: F401  (turns Prefect's telemetry off before any benchmark imports it)
