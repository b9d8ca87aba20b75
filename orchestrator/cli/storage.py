"""Backing a store up, and loading one."""

from collections.abc import Coroutine
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from orchestrator.cli.configuration import ConfigFile, explained, read_config
from orchestrator.cli.output import say

if TYPE_CHECKING:
    from orchestrator.config import Config

T = TypeVar("T")


def backup(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The file to make.")], config: ConfigFile = None
) -> None:
    """Copy the store to a file, while servers keep running."""
    settings = read_config(config, resolve_secrets="storage")

    async def work() -> None:
        from orchestrator.store.postgres import require_postgres
        from orchestrator.store.transfer import back_up

        if isinstance(settings.database, str):
            require_postgres()
        await back_up(settings.database, file)

    _run(work(), settings)
    say(
        f"Wrote {file} ({file.stat().st_size / 1e6:,.1f} MB). `treadle restore` loads it into an empty store."
    )


def restore(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="A backup, or a stopped server's SQLite store.")
    ],
    config: ConfigFile = None,
) -> None:
    """Load a backup into the configured store, or move a SQLite store to PostgreSQL."""
    settings = read_config(config, resolve_secrets="storage")

    async def work() -> int:
        from orchestrator.app import open_store
        from orchestrator.store import transfer

        store = await open_store(settings)
        try:
            return await transfer.restore(file, store, settings.data_folder)
        finally:
            await store.close()

    say(f"Loaded {file}. Its {_run(work(), settings):,} live run(s) carry on when a server starts.")


def _run(work: Coroutine[Any, Any, T], settings: "Config") -> T:
    import asyncio

    with explained(settings):
        return asyncio.run(work)
