"""Every event's fields, each with the value it has when unset."""

from typing import Any

COMMON_FIELDS = ("name", "id", "time", "source", "sender", "senderIsBot", "payload")
BATCH_FIELDS = ("batch", "batchSize")


def _text(*names: str) -> dict[str, Any]:
    return dict.fromkeys(names, "")


_ISSUE = {
    **_text("issueRef", "issueTitle", "issueBody", "author", "url", "baseBranch", "assignee"),
    "labels": [],
}
_PULL: dict[str, Any] = {
    **_text("prTitle", "prBody", "headBranch", "headSha", "baseBranch", "author", "url"),
    "prNumber": None,
    "draft": False,
    "fromFork": False,
    "labels": [],
}
_COMMENT = _text("commentBody", "commentUser", "commentId")
_CI = {**_text("branch", "sha", "workflowId", "url"), "prNumber": None, "fromFork": False}
_CHILD = {**_text("signal", "child", "workflow", "status"), "outputs": {}}
_GATE = _text("signal", "key", "by", "reason", "subject")

EVENT_FIELDS: dict[str, dict[str, Any]] = {
    **dict.fromkeys(("issue.assigned", "issue.unassigned", "issue.opened", "issue.edited"), _ISSUE),
    **dict.fromkeys(("issue.closed", "issue.reopened"), _ISSUE),
    "issue.commented": _ISSUE | _COMMENT,
    **dict.fromkeys(("issue.labeled", "issue.unlabeled"), _ISSUE | _text("label")),
    "issue.plan_approved": _ISSUE | _text("approver"),
    **dict.fromkeys(("pr.opened", "pr.edited", "pr.updated", "pr.drafted", "pr.reopened"), _PULL),
    **dict.fromkeys(("pr.ready_for_review", "pr.closed"), _PULL),
    "pr.unassigned": _PULL | _text("assignee"),
    "pr.merged": _PULL | _text("mergeSha"),
    **dict.fromkeys(("pr.labeled", "pr.unlabeled"), _PULL | _text("label")),
    "pr.commented": _PULL | _COMMENT | _text("discussionId"),
    "pr.review_commented": _PULL | _text("commentId", "discussionId") | {"comments": []},
    "pr.review_submitted": _PULL | _text("reviewId", "reviewBody", "reviewer", "verdict"),
    "pr.review_requested": _PULL | _text("reviewer"),
    "command:*": {
        **(_ISSUE | _PULL | _COMMENT | _text("command", "args", "discussionId")),
        "argv": [],
        "isPullRequest": False,
    },
    "push.human": _text("branch", "sha"),
    **dict.fromkeys(("tag.pushed", "release.published"), _text("tag", "sha")),
    **dict.fromkeys(("ci.failed", "ci.passed", "ci.recovered"), _CI),
    "container.lost": _text("container"),
    **dict.fromkeys(("signal:gate-approved", "signal:gate-rejected"), _GATE),
    **dict.fromkeys(("signal:child-done", "signal:child-failed"), _CHILD),
    "start": {"trigger": "", "inputs": {}, "item": None},
}

OPEN_FAMILIES = ("webhook", "signal", "github", "gitlab", "gitea", "jira", "local")
"""Prefixes of `family:name` events whose names and fields are not known in advance."""


def declared_fields(name: str) -> dict[str, Any]:
    """The fields that an event of this name always has."""
    return EVENT_FIELDS.get("command:*" if name.startswith("command:") else name, {})
