"""Finding the hooks that deliver to a connector, as far as a credential may see them."""

from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import unquote

from connectors.github.client import Client
from connectors.github.credentials import AppCredential
from orchestrator.sdk import Refused
from orchestrator.sdk.payloads import Json, part, text


@dataclass(frozen=True, slots=True)
class Hook:
    owner: str
    """The repository, organisation or App, as a person would name it."""
    github: Client
    path: str
    url: str
    events: frozenset[str]
    active: bool = True

    def feeds(self, connector_id: str) -> bool:
        return unquote(self.url.partition("?")[0]).rstrip("/").endswith(f"/webhooks/{connector_id}")


async def app_hook(credential: AppCredential, app: Json) -> Hook | None:
    """None if the App has no hook."""
    config = await credential.own.find("/app/hook/config")
    if not config or not config.get("url"):
        return None
    return Hook(
        f"the App {app['slug']}", credential.own, "/app/hook", config["url"], frozenset(app["events"])
    )


async def hooks_of(github: Client, place: str, owner: str) -> list[Hook] | None:
    """The hooks under a repository's or an organisation's path, or None if they may not be listed."""
    try:
        return [
            Hook(
                owner,
                github,
                f"{place}/hooks/{hook['id']}",
                text(part(hook, "config"), "url"),
                frozenset(hook["events"]),
                hook["active"],
            )
            async for hook in github.each(f"{place}/hooks")
        ]
    except Refused:
        return None


async def repositories(github: Client) -> AsyncIterator[Json]:
    """Those that a token's account belongs to."""
    with suppress(Refused):
        async for repository in github.each("/user/repos"):
            yield repository
