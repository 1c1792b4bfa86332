"""The steps that learn segment tags from the library's tags.csv files."""
