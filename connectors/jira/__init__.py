"""Jira Cloud and Data Center, as an issue tracker."""

from connectors.jira.connector import JiraConnector

__all__ = ["JiraConnector"]
