"""A person's deed as a small JSON object, which `treadle send` posts to the local forge."""

from typing import Any, Literal, Self, TypeVar

from pydantic import Field, ValidationError, field_validator, model_validator

from connectors.local import code, issues, pulls
from connectors.local.change import MAINTAINER, Change
from connectors.local.records import Item
from connectors.local.site import FULL_NAME
from orchestrator.sdk import Malformed, Many, Model, Refused

M = TypeVar("M", bound=Model)

_NEEDS = {"assign": "to", "unassign": "to", "comment": "text", "label": "labels", "unlabel": "labels"}


class Deed(Model):
    do: Literal[
        "open", "assign", "unassign", "comment", "label", "unlabel", "close", "reopen", "approve", "merge"
    ]
    repo: str
    by: str = MAINTAINER
    number: int | None = Field(default=None, ge=1, le=10**9)
    """The issue or pull request. Without it, one is opened first."""
    title: str = ""
    body: str = ""
    files: dict[str, str] | None = None
    """Makes what is opened a pull request."""
    to: Many[str] = Field(default_factory=list)
    labels: Many[str] = Field(default_factory=list)
    text: str = ""

    @field_validator("repo")
    @classmethod
    def _is_full_name(cls, repo: str) -> str:
        if not FULL_NAME.fullmatch(repo):
            raise ValueError("write it as owner/name")
        return repo

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if bool(self.title.strip()) == bool(self.number) or (self.do == "open" and self.number):
            raise ValueError("give either `title`, to open a new issue, or the `number` of an existing one")
        if self.do in _NEEDS and not getattr(self, _NEEDS[self.do]):
            raise ValueError(f"`{self.do}` needs `{_NEEDS[self.do]}`")
        return self


def parse_body(model: type[M], payload: dict[str, Any]) -> M:
    try:
        return model.model_validate(payload)
    except ValidationError as error:
        problems = "; ".join(
            ": ".join([*map(str, problem["loc"][:1]), problem["msg"].removeprefix("Value error, ")])
            for problem in error.errors()[:5]
        )
        example = '{"do": "assign", "repo": "acme/demo", "title": "Hello", "to": "smithy"}'
        raise Malformed(
            f"the local forge cannot use this body ({problems}); write it like {example}"
        ) from None


def perform(change: Change, deed: Deed) -> None:
    kind = "pr" if deed.do in ("approve", "merge") else ""
    item = change.item(deed.number or _open(change, deed).number, kind)
    match deed.do:
        case "assign":
            issues.set_assignees(change, item, [*item.assignees, *deed.to])
        case "unassign":
            issues.unassign(change, item, deed.to)
        case "comment":
            issues.comment(change, item, deed.text)
        case "label":
            issues.change_labels(change, item, deed.labels, ())
        case "unlabel":
            issues.change_labels(change, item, (), deed.labels)
        case "close" | "reopen":
            pulls.set_state(change, item, "closed" if deed.do == "close" else "open")
        case "approve":
            pulls.review(change, item, "approved", deed.text, ())
        case "merge":
            if reason := pulls.merge(change, item, item.head_sha, "merge").reason:
                raise Refused(f"pull request {item.number} cannot be merged: {reason}", 405)


def _open(change: Change, deed: Deed) -> Item:
    if deed.files is None:
        return issues.open_issue(change, deed.title, deed.body, deed.labels, deed.to)
    branch = f"change-{len(change.items) + 1}"
    code.push(change, code.HEADS + branch, deed.files)
    return pulls.open_pull(change, deed.title, branch, body=deed.body, labels=deed.labels, assignees=deed.to)
