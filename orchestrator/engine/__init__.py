"""Routing, transitions, steps, gates and timers. Knows no provider, SQL or HTTP."""
