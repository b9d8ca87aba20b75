"""What the configuration file says about a GitHub connector."""

from typing import Self
from urllib.parse import urlsplit

from pydantic import Field, field_validator, model_validator

from orchestrator.sdk import ActorSettings, Model, Secret, Token
from orchestrator.sdk.hosted import Address, HostedSettings


class AppSettings(Model):
    id: str = Field(min_length=1)
    """The App's id, or its client id."""
    private_key: Secret
    """The PEM file that GitHub generated for the App."""

    @field_validator("private_key")
    @classmethod
    def _can_sign(cls, key: Secret) -> Secret:
        # Empty when the configuration is checked without its secrets.
        if key.reveal():
            from gidgethub.apps import get_jwt
            from jwt import PyJWTError

            try:
                get_jwt(app_id="0", private_key=key.reveal())
            except (PyJWTError, AttributeError, TypeError, ValueError):
                raise ValueError(
                    "this is not an RSA private key; give the .pem file from the App's settings page, "
                    "with its line breaks"
                ) from None
        return key


class GitHubActor(ActorSettings):
    token: Token | None = None
    """A machine user's personal access token."""
    app: AppSettings | None = None
    """A GitHub App. `username` is then the App's slug, with or without `[bot]`."""

    @model_validator(mode="after")
    def _one_credential(self) -> Self:
        if (self.token is None) == (self.app is None):
            raise ValueError("give the actor either `token` or `app: {id, privateKey}`, and not both")
        return self


class GitHubSettings(HostedSettings[GitHubActor]):
    url: Address = Field(default="https://github.com", min_length=1)
    """Where the orchestrator reaches GitHub."""

    @property
    def is_enterprise_server(self) -> bool:
        host = urlsplit(self.url).hostname or ""
        return host not in ("github.com", "www.github.com") and not host.endswith(".ghe.com")

    @property
    def api_root(self) -> str:
        if self.api_url:
            return self.api_url
        if self.is_enterprise_server:
            return f"{self.url}/api/v3"
        return "https://api." + (urlsplit(self.url).hostname or "").removeprefix("www.")
