"""A small forge inside the process, for first runs, the playground and tests."""

from connectors.local.connector import LocalConnector
from connectors.local.people import Person

__all__ = ["LocalConnector", "Person"]
