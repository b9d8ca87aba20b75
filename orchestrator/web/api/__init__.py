"""The JSON API under /api/v1."""

from aiohttp import web

from orchestrator.web.api import events, gates, openapi, runs, workflows
from orchestrator.web.api.routes import add_routes
from orchestrator.web.backend import Backend


def mount(app: web.Application, backend: Backend) -> None:
    routes = [*runs.route.all, *gates.route.all, *events.route.all, *workflows.route.all]
    add_routes(app, backend, openapi.with_description(routes))
