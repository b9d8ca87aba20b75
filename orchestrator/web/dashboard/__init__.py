"""The pages that an operator keeps open."""

from aiohttp import web

from orchestrator.web.backend import Backend
from orchestrator.web.dashboard import events, gates, home, login, playground, runs, workflows
from orchestrator.web.dashboard.site import Site


def mount(app: web.Application, backend: Backend) -> None:
    parts = (home, runs, gates, events, workflows, playground, login)
    Site(backend).mount(app, [page for part in parts for page in part.page.all])
