"""mypy and import-linter, made to see what Cython sees."""
