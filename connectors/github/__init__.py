"""GitHub.com, Enterprise Cloud and Enterprise Server."""

from connectors.github.connector import GitHubConnector

__all__ = ["GitHubConnector"]
