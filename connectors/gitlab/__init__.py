"""GitLab, hosted or self-managed."""

from connectors.gitlab.connector import GitLabConnector

__all__ = ["GitLabConnector"]
