"""Sandboxes in which agents and commands run, and the proxy through which they reach out."""
