"""Signed JSON from any sender, as `webhook:<name>` events."""

from connectors.webhook.connector import WebhookConnector

__all__ = ["WebhookConnector"]
