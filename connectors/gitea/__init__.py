"""Gitea, and Forgejo, which keeps its API and webhooks."""

from connectors.gitea.connector import GiteaConnector

__all__ = ["GiteaConnector"]
