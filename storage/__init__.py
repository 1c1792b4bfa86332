"""The library on disk and the Parquet store."""
