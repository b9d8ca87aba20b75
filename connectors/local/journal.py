"""An append-only file of JSON lines. A line counts once its newline is there."""

import fcntl
import os
from pathlib import Path
from typing import Any, BinaryIO

import orjson

from orchestrator.sdk import Refused


class Journal:
    """The first process to open it may write. Any other only reads."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._path = folder / "forge.jsonl"
        self._lock = (folder / "lock").open("ab")
        self._file: BinaryIO | None = None
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return
        self._file = self._path.open("ab")

    @property
    def writable(self) -> bool:
        return self._file is not None

    def read(self) -> list[Any]:
        content = self._path.read_bytes() if self._path.exists() else b""
        *lines, torn = content.split(b"\n")
        if torn and self._file:
            self._file.truncate(len(content) - len(torn))
        try:
            return [orjson.loads(line) for line in lines]
        except orjson.JSONDecodeError:
            raise Refused(
                f"{self._path} is damaged; restore it, or delete its folder to start anew"
            ) from None

    def append(self, line: Any, *, durably: bool) -> None:
        if self._file is None:
            raise Refused(f"another process has the local forge in {self._path.parent}; stop that one first")
        self._file.write(orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE))
        self._file.flush()
        if durably:
            os.fsync(self._file.fileno())

    def replace(self, line: Any) -> None:
        """Swaps the whole history for one line, at a stroke."""
        assert self._file
        self._file.close()
        draft = self._path.with_suffix(".new")
        self._file = draft.open("wb")
        self.append(line, durably=True)
        draft.replace(self._path)

    def close(self) -> None:
        self._lock.close()
        if self._file:
            self._file.close()
