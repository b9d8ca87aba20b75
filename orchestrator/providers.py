"""The installed providers, shipped or from plug-ins. Each is imported only when it is asked about."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points


@cache
def providers() -> dict[str, EntryPoint]:
    """The connectors by provider name, not yet imported."""
    return {entry.name: entry for entry in entry_points(group="treadle.connectors")}


def has_raw_events(provider: str) -> bool:
    """Whether there are events named `PROVIDER:KIND`."""
    try:
        return provider in providers() and providers()[provider].load().family == provider
    except Exception:
        # One that cannot be imported is reported where it is configured.
        return False
