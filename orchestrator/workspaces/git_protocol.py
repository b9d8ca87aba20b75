"""What the proxy knows of git's smart HTTP: which refs a push names, and serving a bare repository."""

import asyncio
import os
import re
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from aiohttp import StreamReader

from orchestrator.sdk import StepFailed

SERVICES = ("git-upload-pack", "git-receive-pack")

_FLUSH = b"0000"
_OBJECT = rb"(?:[0-9a-f]{40}|[0-9a-f]{64})"
_UPDATE = re.compile(rb"%b (%b) ([^\0\n ]{1,1000})(?:\0([^\0\n]*))?\n?" % (_OBJECT, _OBJECT))
_SHALLOW = re.compile(rb"shallow %b\n?" % _OBJECT)
_LONGEST_HEAD = 256 * 1024
_LONGEST_BAND = 990


@dataclass(frozen=True, slots=True)
class Push:
    head: bytes
    """The request up to its pack, exactly as it was read."""
    updates: list[tuple[bytes, bytes]]
    """Each ref, and the commit that it is to have."""
    capabilities: frozenset[bytes]

    def refusal(self, branches: frozenset[str]) -> str:
        allowed = {f"refs/heads/{branch}".encode() for branch in branches}
        if any(ref not in allowed for ref, _ in self.updates):
            if not branches:
                return "this step may push no branch here; name one in container.init"
            return f"this run may push only {', '.join(sorted(branches))}"
        if any(not commit.strip(b"0") for _, commit in self.updates):
            return "a workspace may not delete a branch"
        # On GitLab a push option can open a merge request and merge it.
        return "a workspace may not send push options" if b"push-options" in self.capabilities else ""

    def report(self, reason: str) -> bytes:
        """The answer that makes git show the reason beside each ref."""
        lines = [b"unpack ok\n", *(b"ng %b %b\n" % (ref, reason.encode()) for ref, _ in self.updates)]
        report = b"".join(map(_packet, lines)) + _FLUSH
        if self.capabilities.isdisjoint((b"side-band", b"side-band-64k")):
            return report
        parts = (report[start : start + _LONGEST_BAND] for start in range(0, len(report), _LONGEST_BAND))
        return b"".join(_packet(b"\1" + part) for part in parts) + _FLUSH


def _packet(line: bytes) -> bytes:
    return b"%04x%b" % (len(line) + 4, line)


async def read_push(body: StreamReader) -> Push:
    """Reads a push's commands. Anything else before the pack, such as a signed push, is refused."""
    unreadable = StepFailed("this push cannot be checked; push one branch with plain `git push`")
    head = bytearray()
    updates: list[tuple[bytes, bytes]] = []
    capabilities: set[bytes] = set()
    try:
        while (length := await body.readexactly(4)) != _FLUSH:
            if not re.fullmatch(rb"[0-9a-f]{4}", length) or int(length, 16) <= 4 or len(head) > _LONGEST_HEAD:
                raise unreadable
            line = await body.readexactly(int(length, 16) - 4)
            head += length + line
            if update := _UPDATE.fullmatch(line):
                updates.append((update[2], update[1]))
                capabilities.update(word.partition(b"=")[0] for word in (update[3] or b"").split())
            elif not _SHALLOW.fullmatch(line):
                raise unreadable
    except asyncio.IncompleteReadError:
        raise unreadable from None
    return Push(bytes(head + _FLUSH), updates, frozenset(capabilities))


async def serve_bare(
    repository: Path, service: str, version: str, body: AsyncIterator[bytes] | None
) -> AsyncIterator[bytes]:
    """A forge's own bare repository's answer to a request, or with no body, its list of refs."""
    modern = version == "version=2" and service == "git-upload-pack"
    if body is None and not modern:
        yield _packet(f"# service={service}\n".encode()) + _FLUSH
    process = await asyncio.create_subprocess_exec(
        *("git", "-c", "receive.fsckObjects=true", service.removeprefix("git-"), "--stateless-rpc"),
        *(["--advertise-refs"] if body is None else []),
        repository,
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.DEVNULL,
        env={"PATH": os.environ.get("PATH", os.defpath), "GIT_PROTOCOL": "version=2" if modern else ""},
    )
    assert process.stdin and process.stdout
    feeding = asyncio.create_task(_feed(process.stdin, body))
    try:
        while chunk := await process.stdout.read(1 << 16):
            yield chunk
        await process.wait()
    finally:
        feeding.cancel()
        # Asked rather than killed, so that git removes its lock files.
        with suppress(ProcessLookupError):
            process.terminate()
        await process.stdout.read()
        await process.wait()


async def _feed(pipe: asyncio.StreamWriter, body: AsyncIterator[bytes] | None) -> None:
    try:
        # Git says for itself why it stopped reading. uvloop reports a closed pipe as a RuntimeError.
        with suppress(ConnectionError, RuntimeError):
            if body is not None:
                async for chunk in body:
                    pipe.write(chunk)
                    await pipe.drain()
    finally:
        pipe.close()
