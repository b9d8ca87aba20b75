"""Lists of issues and pull requests, filtered here so that every forge gives the same answer."""

from collections.abc import AsyncIterator
from datetime import UTC, datetime
from typing import Annotated, Literal, TypeVar

from pydantic import AfterValidator, Field

from orchestrator.actions.issues import IssueRead, issue_as_read
from orchestrator.actions.pulls import PullRead, pull_as_read
from orchestrator.actions.targets import RepoInputs, Text, resolve_repo
from orchestrator.sdk import Effect, Many, Model, StepContext, action
from orchestrator.sdk.forge import Issue
from orchestrator.sdk.models import parse_duration

Item = TypeVar("Item", bound=Issue)


def _moment(text: str, now: float) -> float:
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        try:
            return now - parse_duration(text)
        except ValueError:
            raise ValueError(
                f"{text[:60]!r} is no time or duration; write it like 2026-01-31 or 14d"
            ) from None
    return time.replace(tzinfo=time.tzinfo or UTC).timestamp()


def _check_moment(text: str) -> str:
    if text:
        _moment(text, 0)
    return text


Moment = Annotated[Text, AfterValidator(_check_moment)]


class ListInputs(RepoInputs):
    state: Literal["open", "closed", "all"] = "open"
    """Which to list."""
    labels: Many[str] = Field(default_factory=list)
    """Only those that have all of these."""
    without_labels: Many[str] = Field(default_factory=list)
    """Only those that have none of these."""
    updated_before: Moment = ""
    """Only those last changed before this: an ISO 8601 time (UTC unless it says), or a duration ago."""
    updated_after: Moment = ""
    """Only those changed since this, written the same way."""
    sort: Literal["newest", "oldest", "most-recently-updated", "least-recently-updated"] = "newest"
    """Which come first."""
    limit: int | None = Field(default=None, ge=0)
    """The most to return, after sorting. Without it, all."""


async def _select(step: StepContext, inputs: ListInputs, listed: AsyncIterator[Item]) -> list[Item]:
    needed = {label.casefold() for label in inputs.labels if label}
    barred = {label.casefold() for label in inputs.without_labels}
    before = _moment(inputs.updated_before, step.now()) if inputs.updated_before else float("inf")
    after = _moment(inputs.updated_after, step.now()) if inputs.updated_after else float("-inf")
    # By ref, because an item opened while the pages are being read pushes another onto two of them.
    chosen: dict[str, Item] = {}
    async for item in listed:
        labels = {label.casefold() for label in item.labels}
        fits = inputs.state in ("all", item.state) and after <= item.updated_at < before
        if fits and needed <= labels and not barred & labels:
            chosen[item.ref] = item
        if inputs.sort == "newest" and len(chosen) == inputs.limit:
            break
    items = list(chosen.values())
    if inputs.sort in ("oldest", "least-recently-updated"):
        items.reverse()
    if inputs.sort.endswith("updated"):
        items.sort(key=lambda item: item.updated_at, reverse=inputs.sort == "most-recently-updated")
    return items[: inputs.limit]


class Issues(Model):
    items: list[IssueRead]
    """Each as `issue.read` gives it."""
    count: int
    """How many were returned."""


@action("issue.list", effect=Effect.READ, capability="issues")
async def issue_list(step: StepContext, inputs: ListInputs) -> Issues:
    """Lists a repository's issues, without its pull requests."""
    target = resolve_repo(step, inputs, "issues")
    labels = [label for label in inputs.labels if label]
    issues = await _select(step, inputs, target.forge.issues(target.repo, state=inputs.state, labels=labels))
    return Issues(items=[issue_as_read(issue) for issue in issues], count=len(issues))


class Pulls(Model):
    items: list[PullRead]
    """Each as `pr.read` gives it."""
    count: int
    """How many were returned."""


@action("pr.list", effect=Effect.READ, capability="pulls")
async def pull_list(step: StepContext, inputs: ListInputs) -> Pulls:
    """Lists a repository's pull requests."""
    target = resolve_repo(step, inputs, "pulls")
    pulls = await _select(step, inputs, target.forge.pulls(target.repo, state=inputs.state))
    return Pulls(items=[pull_as_read(pull) for pull in pulls], count=len(pulls))
