"""The steps of the pipeline, as plain functions that run without Prefect."""
