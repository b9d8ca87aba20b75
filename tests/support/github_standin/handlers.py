"""The REST operations that the stand-in serves. Each takes its route from the description, by name."""

import base64
import secrets

from tests.support.github_standin.state import Pull, Refusal, Token, object_id, stamp, user

HANDLERS = {}
_REVIEW_STATES = {"APPROVE": "APPROVED", "REQUEST_CHANGES": "CHANGES_REQUESTED", "COMMENT": "COMMENTED"}
_LARGEST_INLINE_FILE = 2**20


def serves(name, status=200, as_app=False):
    """`as_app` marks what only an App's JWT may ask."""

    def register(handler):
        HANDLERS[name] = handler, status, as_app
        return handler

    return register


def one(items):
    for item in items:
        return item
    raise Refusal(404, "Not Found")


def _issue(call):
    number = call.path.get("issue_number") or call.path["pull_number"]
    wanted = call.repo.pulls() if "pull_number" in call.path else call.repo.issues.values()
    return one(issue for issue in wanted if str(issue.number) == number)


def _comment(call):
    comments = (comment for issue in call.repo.issues.values() for comment in issue.comments)
    return one(comment for comment in comments if str(comment.id) == call.path["comment_id"])


def _line_comment(call):
    comments = (comment for pull in call.repo.pulls() for comment in pull.line_comments)
    return one(comment for comment in comments if str(comment.id) == call.path["comment_id"])


def _commit(call, ref):
    return one(filter(None, [call.repo.find_commit(ref)]))


def _need_push(call):
    if not call.repo.may_push(call.login):
        raise Refusal(403, "Must have push access to repository")


# Accounts and Apps


@serves("users.get_authenticated")
def _(call):
    if call.token.installation:
        raise Refusal(403, "Resource not accessible by integration")
    return user(call.login)


def _with_permissions(repo, login):
    permissions = {"admin": repo.role(login) == "admin", "push": repo.may_push(login), "pull": True}
    return repo.json() | {"permissions": permissions}


@serves("repos.list_for_authenticated_user")
def _(call):
    return call.page(call.github.repos, lambda repo: _with_permissions(repo, call.login))


@serves("repos.get")
def _(call):
    return _with_permissions(call.repo, call.login)


@serves("repos.get_collaborator_permission_level")
def _(call):
    _need_push(call)
    login = call.path["username"]
    known = {name.lower(): name for name in call.github.known_logins()}
    if login.lower() not in known:
        raise Refusal(404, f"{login} is not a user")
    role = call.repo.role(known[login.lower()])
    return {"permission": {"maintain": "write", "triage": "read"}.get(role, role), "role_name": role}


@serves("apps.get_authenticated", as_app=True)
def _(call):
    return call.app.json()


def _installation(call, owner):
    found = one(id for name, id in call.app.installations.items() if name == owner)
    return {"id": found, "permissions": call.app.permissions}


@serves("apps.get_repo_installation", as_app=True)
def _(call):
    return _installation(call, call.repo.owner)


@serves("apps.get_org_installation", as_app=True)
def _(call):
    return _installation(call, call.path["org"])


@serves("apps.list_installations", as_app=True)
def _(call):
    return call.page(call.app.installations, lambda owner: _installation(call, owner))


@serves("apps.create_installation_access_token", 201, as_app=True)
def _(call):
    installation = int(call.path["installation_id"])
    owner = one(name for name, id in call.app.installations.items() if id == installation)
    token, expires = f"ghs_{secrets.token_hex(60)}", call.github.clock() + 3600
    call.github.tokens[token] = Token(f"{call.app.slug}[bot]", None, installation, owner, expires)
    return {"token": token, "expires_at": stamp(expires)}


# Hooks


def _hooks(call):
    if call.app:
        return [call.app.hook] if call.app.hook else []
    if call.repo and call.repo.role(call.login) == "admin":
        return call.repo.hooks
    if not call.repo and "admin:org_hook" in (call.token.scopes or ""):
        return call.github.org_hooks.get(call.path["org"], [])
    raise Refusal(404, "Not Found")


def _hook(call):
    return one(hook for hook in _hooks(call) if call.app or str(hook.id) == call.path["hook_id"])


@serves("apps.get_webhook_config_for_app", as_app=True)
def _(call):
    return {"url": _hook(call).url}


@serves("orgs.list_webhooks")
@serves("repos.list_webhooks")
def _(call):
    return call.page(_hooks(call))


@serves("apps.list_webhook_deliveries", as_app=True)
@serves("orgs.list_webhook_deliveries")
@serves("repos.list_webhook_deliveries")
def _(call):
    return call.page(_hook(call).deliveries[::-1], dict, by="cursor")


@serves("apps.redeliver_webhook_delivery", 202, as_app=True)
@serves("orgs.redeliver_webhook_delivery", 202)
@serves("repos.redeliver_webhook_delivery", 202)
def _(call):
    hook = _hook(call)
    attempt = one(each for each in hook.deliveries if str(each["id"]) == call.path["delivery_id"])
    call.github.deliver(hook, attempt["event"], attempt["guid"], attempt["body"])
    return {}


# Issues


def _shown(issue):
    return issue.as_issue()


@serves("issues.list_for_repo")
def _(call):
    labels = set(filter(None, call.query.get("labels", "").lower().split(",")))
    issues = [
        issue
        for issue in reversed(call.repo.issues.values())
        if call.query.get("state", "open") in ("all", issue.state)
        and labels <= set(map(str.lower, issue.labels))
        and stamp(issue.updated_at) >= call.query.get("since", "")
    ]
    return call.page(issues, _shown)


@serves("issues.create", 201)
def _(call):
    if not call.body["title"] or len(call.body.get("body", "")) > 65536:
        raise Refusal(422, "Validation Failed: title is missing or body is too long")
    labels = call.body.get("labels", []) if call.repo.may_push(call.login) else []
    return _shown(call.repo.open_issue(call.login, call.body["title"], call.body.get("body"), labels=labels))


@serves("issues.get")
def _(call):
    return _shown(_issue(call))


@serves("pulls.update")
@serves("issues.update")
def _(call):
    issue = _issue(call)
    if call.login != issue.author:
        _need_push(call)
    if "assignees" in call.body and call.repo.may_push(call.login):
        call.repo.set_assignees(call.login, issue, call.body["assignees"])
    if "title" in call.body:
        call.repo.retitle(call.login, issue, call.body["title"])
    if "state" in call.body:
        if isinstance(issue, Pull) and issue.merge_sha and call.body["state"] == "open":
            raise Refusal(422, "Validation Failed: state cannot be changed, the pull request is merged")
        call.repo.set_state(call.login, issue, call.body["state"])
    return issue.json() if "pull_number" in call.path else _shown(issue)


@serves("issues.add_labels")
def _(call):
    _need_push(call)
    call.repo.label(call.login, _issue(call), *call.body["labels"])
    return _issue(call).json()["labels"]


@serves("issues.remove_label")
def _(call):
    _need_push(call)
    call.repo.unlabel(call.login, _issue(call), call.path["name"])
    return _issue(call).json()["labels"]


@serves("issues.list_comments")
def _(call):
    return call.page(_issue(call).comments)


@serves("issues.create_comment", 201)
def _(call):
    return call.repo.comment(call.login, _issue(call), call.body["body"]).json()


@serves("issues.get_comment")
def _(call):
    return _comment(call).json()


@serves("issues.update_comment")
def _(call):
    call.repo.edit_comment(call.login, _comment(call), call.body["body"])
    return _comment(call).json()


@serves("reactions.create_for_issue_comment", 201)
def _(call):
    _comment(call).reactions.add((call.login, call.body["content"]))
    return call.body


@serves("reactions.create_for_pull_request_review_comment", 201)
def _(call):
    _line_comment(call).reactions.add((call.login, call.body["content"]))
    return call.body


# Pull requests


@serves("pulls.list")
def _(call):
    head = call.query.get("head", "")
    # Like GitHub, which ignores a head that does not name its owner.
    pulls = [
        pull
        for pull in reversed(call.repo.pulls(call.query.get("state", "open")))
        if ":" not in head or head == f"{pull.head_repo.owner}:{pull.branch}"
    ]
    return call.page(pulls)


@serves("pulls.create", 201)
def _(call):
    options = {key: call.body[key] for key in ("body", "draft", "base") if key in call.body}
    return call.repo.open_pull(call.login, call.body["title"], call.body["head"], **options).json()


@serves("pulls.get")
def _(call):
    return _issue(call).json()


@serves("pulls.list_files")
def _(call):
    pull = _issue(call)

    def entry(path):
        patch = pull.patch(path)
        added, deleted = (sum(line[0] == sign for line in patch) for sign in "+-")
        return {"filename": path, "additions": added, "deletions": deleted, "patch": "\n".join(patch)}

    return call.page(pull.changes(), entry)


def _commit_json(commit):
    return {"sha": commit.sha}


@serves("pulls.list_commits")
def _(call):
    return call.page(_issue(call).commits()[:250], _commit_json)


@serves("pulls.merge")
def _(call):
    _need_push(call)
    sha = call.repo.merge(call.login, _issue(call), call.body.get("sha"))
    return {"merged": True, "sha": sha, "message": "Pull Request successfully merged"}


@serves("pulls.list_reviews")
def _(call):
    return call.page(_issue(call).reviews)


@serves("pulls.create_review")
def _(call):
    comments = [(each["path"], each["line"], each["body"]) for each in call.body.get("comments", [])]
    state = _REVIEW_STATES.get(call.body.get("event"), "PENDING")
    return call.repo.review(call.login, _issue(call), state, call.body.get("body", ""), comments).json()


@serves("pulls.list_review_comments")
def _(call):
    return call.page(_issue(call).line_comments)


@serves("pulls.get_review_comment")
def _(call):
    return _line_comment(call).json()


@serves("pulls.create_reply_for_review_comment", 201)
def _(call):
    pull, first = _issue(call), _line_comment(call)
    if first.reply_to or first.issue is not pull:
        raise Refusal(422, "Validation Failed: replies to replies are not supported")
    reply = (first.path, first.line, call.body["body"])
    call.repo.review(call.login, pull, "COMMENTED", comments=[reply], reply_to=first.id)
    return pull.line_comments[-1].json()


@serves("pulls.request_reviewers", 201)
def _(call):
    call.repo.request_review(call.login, _issue(call), *call.body["reviewers"])
    return _issue(call).json()


# Files, commits, checks and releases


def _blob(call, content):
    call.github.objects[sha := object_id(content)] = content
    return sha


@serves("repos.get_content")
def _(call):
    files, path = _commit(call, call.query.get("ref")).files, call.path["path"]
    if path not in files:
        return one({"type": "dir", "path": path} for name in files if name.startswith(f"{path}/"))
    inline = len(files[path]) <= _LARGEST_INLINE_FILE
    return {
        "type": "file",
        "sha": _blob(call, files[path]),
        "encoding": "base64" if inline else "none",
        "content": base64.encodebytes(files[path]).decode() if inline else "",
    }


@serves("git.get_blob")
def _(call):
    return {
        "encoding": "base64",
        "content": base64.b64encode(call.github.objects[call.path["file_sha"]]).decode(),
    }


@serves("git.get_tree")
def _(call):
    sha = call.path["tree_sha"]
    files = call.github.objects.get(sha) or _commit(call, sha).files
    folders = {path[:end] for path in files for end, character in enumerate(path) if character == "/"}
    entries = [{"path": path, "type": "blob", "sha": _blob(call, content)} for path, content in files.items()]
    for folder in folders:
        inside = {p.removeprefix(f"{folder}/"): c for p, c in files.items() if p.startswith(f"{folder}/")}
        entries.append({"path": folder, "type": "tree", "sha": _blob(call, inside)})
    shown = [entry for entry in entries if "recursive" in call.query or "/" not in entry["path"]]
    return {"sha": sha, "truncated": False, "tree": sorted(shown, key=lambda entry: entry["path"])}


@serves("repos.delete_file")
def _(call):
    _need_push(call)
    branch, path = call.body.get("branch", call.repo.default_branch), call.path["path"]
    if object_id(_commit(call, branch).files.get(path)) != call.body["sha"]:
        raise Refusal(409, f"{path} does not match {call.body['sha']}")
    return {"content": None, "commit": {"sha": call.repo.push(call.login, branch, {path: None})}}


@serves("repos.list_commits")
def _(call):
    return call.page(_commit(call, call.query.get("sha")).history(), _commit_json)


@serves("repos.get_commit")
def _(call):
    return _commit_json(_commit(call, call.path["ref"]))


@serves("repos.compare_commits")
def _(call):
    base, head = (_commit(call, ref) for ref in call.path["basehead"].split("..."))
    shared = {commit.sha for commit in base.history()}
    return {"commits": call.page([c for c in head.history() if c.sha not in shared][::-1], _commit_json)}


def _check_runs(call, suites):
    runs = [(suite, check) for suite in suites for check in suite.checks]
    if call.query.get("filter") != "all":
        runs = list({(suite.id, check["name"]): (suite, check) for suite, check in runs}.values())
    return {"total_count": len(runs), "check_runs": call.page(runs, lambda run: run[0].check_json(run[1]))}


@serves("checks.list_for_ref")
def _(call):
    sha = _commit(call, call.path["ref"]).sha
    return _check_runs(call, [suite for suite in call.repo.suites if suite.sha == sha])


@serves("checks.list_for_suite")
def _(call):
    return _check_runs(call, [one(s for s in call.repo.suites if str(s.id) == call.path["check_suite_id"])])


@serves("actions.list_workflow_runs_for_repo")
def _(call):
    suites = [s for s in call.repo.suites if call.query.get("check_suite_id", str(s.id)) == str(s.id)]
    return {"total_count": len(suites), "workflow_runs": call.page(suites, lambda s: s.as_workflow_run())}


@serves("repos.get_combined_status_for_ref")
def _(call):
    sha = _commit(call, call.path["ref"]).sha
    latest = {status["context"]: status for status in call.repo.statuses if status["sha"] == sha}
    return {"sha": sha, "statuses": call.page(latest.values(), dict)}


@serves("repos.create_commit_status", 201)
def _(call):
    _need_push(call)
    return call.repo.report_status(call.login, call.path["sha"], **call.body)


@serves("repos.get_release_by_tag")
def _(call):
    return one(release for tag, release in call.repo.releases.items() if tag == call.path["tag"])


@serves("repos.create_release", 201)
def _(call):
    _need_push(call)
    body = call.body
    return call.repo.release(
        call.login, body["tag_name"], body["target_commitish"], body["name"], body["body"]
    )
