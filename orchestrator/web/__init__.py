"""The HTTP server: webhooks, the API and the dashboard."""
