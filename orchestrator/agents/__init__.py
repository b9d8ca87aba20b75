"""Coding agents, driven through their own command lines inside a run's workspace."""
