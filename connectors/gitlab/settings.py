"""A `gitlab` entry under `connectors:`."""

from typing import Literal

from orchestrator.sdk.hosted import HostedSettings, TokenActor


class GitLabSettings(HostedSettings[TokenActor]):
    token_type: Literal["oauth2", "private-token"] = "oauth2"
    """How tokens are sent: `oauth2` as a bearer token, which suits every kind, or `private-token`."""
