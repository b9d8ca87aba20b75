"""Logins, roles, CSRF, headers and a reverse proxy."""

import re
from urllib.parse import quote

import pytest

from orchestrator.web import dashboard
from tests.dashboard.scene import CONFIG, WORKFLOWS, Visitor, planned, words
from tests.support.server import CONNECTORS, Server

GUARDED = [page for page in dashboard.PAGES if page.role]


def address(page):
    return re.sub(r"\{(?:\w+:)?(\w+)[^}]*\}", r"\1", page.path)


def test_only_the_login_pages_are_open():
    assert {page.path.split("/")[1] for page in dashboard.PAGES if not page.role} == {"login"}


def test_without_a_login_every_page_leads_to_the_form_and_every_form_is_refused(server):
    for page in GUARDED:
        answer = server.request(page.method, address(page))
        if page.method == "GET":
            assert answer.status == 303 and answer.headers["Location"].startswith("/login"), page.path
        else:
            assert answer.status == 401 and "You are logged out" in words(answer), page.path


def test_every_form_needs_its_own_sessions_csrf_token(server):
    admin, others = Visitor(server, "admin"), Visitor(server, "admin").form("/", "/logout")["csrf"]
    for page in (page for page in GUARDED if page.method == "POST"):
        for fields in ({}, {"csrf": others}):
            answer = admin.post(address(page), **fields)
            assert answer.status == 403 and "CSRF" in answer.text, page.path


def test_a_viewer_may_send_no_form_but_logging_out(server):
    vera = Visitor(server, "vera")
    proof = vera.form("/", "/logout")
    for page in (page for page in GUARDED if page.method == "POST" and page.path != "/logout"):
        answer = vera.post(address(page), **proof)
        assert answer.status == 403 and "which vera lacks" in answer.text, page.path


def test_logging_out_ends_the_session_itself(server, olga):
    kept = dict(olga.cookies)
    assert olga.button("/", "/logout")().headers["Location"] == "/login"
    olga.cookies = kept
    assert olga.get("/").status == 303


def test_the_login_form_needs_its_cookie(server):
    fields = Visitor(server).form("/login", "/login")
    answer = Visitor(server).post("/login", **fields, token=server.token)
    assert answer.status == 403 and "treadle_session" not in str(answer.headers)


def test_failed_logins_are_throttled_by_address(server):
    guesser = Visitor(server, headers={"X-Forwarded-For": "192.0.2.7"})
    answers = [guesser.log_in(f"nobody{n}", "wrong") for n in range(9)] + [guesser.get("/login?token=wrong")]
    assert {answer.status for answer in answers} == {401}
    assert "The name or the password is wrong." in words(answers[0])
    blocked = guesser.log_in("olga")
    assert blocked.status == 429 and "try again in" in words(blocked) and int(blocked.headers["Retry-After"])
    assert Visitor(server).log_in("olga").status == 303


@pytest.mark.parametrize(
    ("wanted", "reached"),
    [
        ("/runs?q=a%23", "/runs?q=a%23"),
        ("//example.com", "/"),
        ("/\\example.com", "/"),
        ("https://example.com", "/"),
        ("/\t/x", "/"),
    ],
)
def test_a_login_leads_on_only_to_this_server(server, wanted, reached):
    answer = Visitor(server).log_in("vera", path=f"/login?next={quote(wanted)}")
    assert answer.headers["Location"] == reached


def test_every_page_has_a_strict_policy_and_needs_no_exception_from_it(server, olga):
    run = planned(server)
    pages = [page.path for page in dashboard.PAGES if page.method == "GET" and "{" not in page.path]
    for path in [*pages, f"/runs/{run}", "/workflows/planner", "/workflows/release", "/no/such/page"]:
        answer = olga.get(path)
        policy = answer.headers["Content-Security-Policy"]
        assert (
            "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
        )
        assert answer.headers["Cache-Control"] == "no-store"
        assert not re.search(r"<style|<script(?![^>]* src=)|<[^>]* (style|on\w+)=", answer.text), path


def test_behind_a_proxy_every_address_has_the_prefix(tmp_path):
    """The proxy takes the prefix off, so the test does too."""
    config = CONFIG | {"dashboard": {"publicUrl": "https://example.com/tools/bot/"}}
    with Server(tmp_path, config, WORKFLOWS) as server:
        run, visitor = planned(server), Visitor(server)
        server.wait_for_run(server.start_run("release", version="v1"), "waiting")
        assert visitor.get("/gates").headers["Location"] == "/tools/bot/login?next=%2Fgates"
        entered = visitor.log_in("admin", path="/login?next=/gates")
        assert entered.headers["Location"] == "/tools/bot/gates" and "Secure" in entered.headers["Set-Cookie"]

        seen, waiting = set(), {"/"}
        while waiting:
            seen.add(path := waiting.pop())
            answer = visitor.get(path)
            assert answer.status == 200, path
            assert all(to.startswith("/tools/bot/") for to in re.findall(r'action="([^"]*)"', answer.text))
            for link in re.findall(r'(?:href|src)="(/[^"#]*)', answer.text):
                assert link.startswith("/tools/bot/"), (path, link)
                waiting |= {link.removeprefix("/tools/bot").replace("&amp;", "&")} - seen
        assert len(seen) > 25 and any("/artifacts/" in path for path in seen)

        cancelled = visitor.button(f"/runs/{run}", "/cancel")(f"/runs/{run}/cancel")
        assert cancelled.headers["Location"] == f"/tools/bot/runs/{run}"


def test_with_a_hosted_forge_there_is_no_playground_and_links_lead_to_the_forge(tmp_path):
    secret = {"literal": "not-a-real-secret"}
    forge = {"provider": "gitea", "url": "http://127.0.0.1:9", "webhookSecret": secret}
    forge |= {"externalUrl": "https://git.example.com", "actors": {"smithy": {"token": secret}}}
    tie = "{uses: correlate, with: {kind: %s, ref: 'acme/api%s', target: forge}}"
    workflow = f"on: {{start: {{steps: [{tie % ('issue', '#7')}, {tie % ('pr', '!8')}]}}}}"
    with Server(
        tmp_path, {"connectors": {"hooks": CONNECTORS["hooks"], "forge": forge}}, {"tie": workflow}
    ) as server:
        visitor = Visitor(server)
        entered = visitor.post("/login", **visitor.form("/login", "/login"), token=server.token)
        assert "Playground" not in visitor.told(entered)
        assert visitor.get(f"/login?token={server.token}").headers["Location"] == "/"
        assert "needs a connector with `provider: local`" in words(visitor.get("/playground"))

        page = visitor.get(f"/runs/{server.wait_for_run(server.start_run('tie'), 'completed')['id']}").text
        assert 'href="https://git.example.com/acme/api/issues/7"' in page
        assert 'href="https://git.example.com/acme/api/pulls/8"' in page
