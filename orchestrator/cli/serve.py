"""`treadle serve`."""

from typing import Annotated

import typer

from orchestrator.cli.configuration import ConfigFile, read_config


def serve(
    config: ConfigFile = None,
    host: Annotated[str, typer.Option(help="The address to listen on, in place of server.host.")] = "",
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="In place of server.port. 0 picks a free one.")
    ] = None,
) -> None:
    """Run the orchestrator."""
    from orchestrator.cli.serving import run

    settings = read_config(config)
    run(settings, host or settings.server.host, settings.server.port if port is None else port)
