"""Treadle. Only `orchestrator.sdk` and `orchestrator.testing` are public."""
