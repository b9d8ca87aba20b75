"""What happened, in words that no provider owns."""

from dataclasses import dataclass, field
from typing import Any, Literal, get_args

Access = Literal["none", "read", "triage", "write", "admin"]
_ACCESS_ORDER: tuple[str, ...] = get_args(Access)


def at_least(held: str | None, needed: str) -> bool:
    """Whether access `held` covers `needed`. Unknown access covers nothing."""
    return held in _ACCESS_ORDER and _ACCESS_ORDER.index(held) >= _ACCESS_ORDER.index(needed)


@dataclass(frozen=True, slots=True)
class Repo:
    """A repository. `owner` may hold slashes, and `id` survives a rename."""

    owner: str
    name: str
    id: str = ""
    clone_url: str = ""
    default_branch: str = ""

    @property
    def full_name(self) -> str:
        return f"{self.owner}/{self.name}"


@dataclass(frozen=True, slots=True)
class Subject:
    """An issue or a pull request."""

    kind: Literal["issue", "pr"]
    repo: Repo
    ref: str


@dataclass(frozen=True, slots=True)
class Event:
    """One occurrence, as a connector reports it.

    The engine derives `command:*`, `ci.recovered`, `<provider>:<kind>` and the label form of
    `issue.plan_approved` from these, and fills each declared field that is missing with its empty value.
    """

    name: str
    occurrence: str
    """With `name`, the event's identity: equal for a redelivery or a second hook, else different."""
    fields: dict[str, Any] = field(default_factory=dict)
    repo: Repo | None = None
    sender: str = ""
    sender_is_bot: bool = False
    sender_actor: str = ""
    """The logical name of the sender, if it is one of this deployment's actors."""
    time: float | None = None
    """Seconds since the epoch. Defaults to when the delivery arrived."""
    requires: Access | None = None
    """Access without which the sender's event counts for no workflow."""
