"""Check runs, check suites, workflow runs and statuses."""

import pytest

from orchestrator.sdk import Repo

APPS = pytest.mark.parametrize("app", ["github-actions", "other-ci"])


@pytest.fixture
def connector(home, connect):
    home.push("alice", "fix", {"a": "1"})
    home.open_pull("alice", "Fix", "fix")
    home.add_hook(events=["check_run", "check_suite", "workflow_run", "status"])
    return connect(smithy="smithy-bot")


def told(events, *fields):
    return [(event.name, *(event.fields[name] for name in fields)) for event in events]


@APPS
@pytest.mark.parametrize("order", [list, reversed])
async def test_a_suite_is_one_event_whichever_report_comes_first(github, home, connector, stored, app, order):
    home.run_checks("CI", "fix", {"lint": "success", "unit": "failure", "e2e": "timed_out"}, app=app)
    events = await stored(connector, order(github.take_webhooks()))
    assert told(events, "workflowId", "branch", "prNumber", "fromFork") == [
        ("ci.failed", "CI", "fix", 1, False)
    ]


@APPS
async def test_each_attempt_is_an_event_of_its_own(home, connector, stored, app):
    events = []
    for conclusion in ("failure", "failure", "success"):
        home.run_checks("CI", "fix", {"lint": "success", "unit": conclusion}, app=app)
        events += await stored(connector)
    assert told(events, "workflowId") == [("ci.failed", "CI"), ("ci.failed", "CI"), ("ci.passed", "CI")]
    assert events[0].occurrence != events[1].occurrence


async def test_reports_read_after_a_rerun_stay_with_their_attempt(home, connector, stored):
    home.run_checks("CI", "fix", {"unit": "failure"})
    home.run_checks("CI", "fix", {"unit": "success"})
    assert told(await stored(connector)) == [("ci.failed",), ("ci.passed",)]


@pytest.mark.parametrize("conclusion", ["cancelled", "neutral", "action_required"])
async def test_a_suite_without_a_result_is_no_event(home, connector, stored, conclusion):
    home.run_checks("CI", "fix", {"unit": conclusion})
    assert await stored(connector) == []


@APPS
async def test_every_report_finds_a_forks_pull_request_beyond_the_first_page(
    github, home, connector, stored, app
):
    sha = home.push("mallory", "main", {"b": "2"}, fork=True)
    pull = home.open_pull("mallory", "From afar", "main", fork=True)
    for branch in "uvwx":
        home.push("alice", branch, {branch: "1"})
        home.open_pull("alice", branch, branch)
    home.run_checks("CI", "main", {"unit": "failure"}, fork_of="mallory", app=app)
    home.report_status("alice", sha, "legacy", "error")
    webhooks = github.take_webhooks()
    assert len(webhooks) >= 3
    for webhook in webhooks:
        events = await stored(connector, [webhook])
        assert told(events, "sha", "branch", "prNumber", "fromFork") == [
            ("ci.failed", sha, "main", pull.number, True)
        ]


async def test_a_forks_run_is_marked_even_when_its_pull_request_has_moved_on(home, connector, stored):
    home.push("mallory", "fix", {"b": "2"}, fork=True)
    home.run_checks("CI", "fix", {"unit": "failure"}, fork_of="mallory")
    assert told(await stored(connector), "prNumber", "fromFork") == [("ci.failed", None, True)]


async def test_a_fork_at_the_same_commit_does_not_take_a_branchs_result(home, connector, stored):
    home.open_pull("mallory", "Mine now", "fix", fork=True)
    home.report_status("alice", home.branches["fix"].sha, "legacy", "failure")
    assert told(await stored(connector), "prNumber", "fromFork") == [("ci.failed", 1, False)]


async def test_checks_are_the_latest_runs_and_statuses(home, connector):
    sha = home.branches["fix"].sha
    home.run_checks("CI", "fix", {"unit": "failure", "docs": "skipped", "e2e": "cancelled"})
    home.run_checks("CI", "fix", {"unit": "success"})
    home.run_checks("Nightly", "fix", {"unit": "failure"})
    home.report_status("alice", sha, "legacy", "failure")
    home.report_status("alice", sha, "legacy", "pending")
    checks = await connector.forge("smithy").checks(Repo("acme", "widgets"), sha)
    assert sorted((check.name, check.state) for check in checks) == [
        ("docs", "passed"),
        ("e2e", "failed"),
        ("legacy", "pending"),
        ("unit", "failed"),
        ("unit", "passed"),
    ]
