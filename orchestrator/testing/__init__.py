"""Testing workflows offline. docs/testing.md describes the scenario files."""
