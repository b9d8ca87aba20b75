"""The configuration file: its sections, and loading it with every reference checked."""

from orchestrator.config.loading import Config, ConfigError, ConfiguredConnector, load_config

__all__ = ["Config", "ConfigError", "ConfiguredConnector", "load_config"]
