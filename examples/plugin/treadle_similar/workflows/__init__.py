"""Treadle loads the workflow files in this package."""
