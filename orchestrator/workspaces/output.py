"""Keeping a command's output within bounds, without ever cutting a secret in two."""

from collections.abc import Callable

import orjson

_KEPT_AT_EACH_END = 512 * 1024
# Longer than any secret, so that one which a cut has split is dropped whole.
_MARGIN = 16 * 1024
_GAP = "\n[... output left out ...]\n"


class Capture:
    """The head and tail of a stream of any length."""

    def __init__(self) -> None:
        self._head = bytearray()
        self._tail = bytearray()
        self._has_gap = False

    def add(self, chunk: bytes) -> None:
        room = _KEPT_AT_EACH_END - len(self._head)
        self._head += chunk[:room]
        self._tail += chunk[room:]
        if len(self._tail) > _KEPT_AT_EACH_END:
            del self._tail[:-_KEPT_AT_EACH_END]
            self._has_gap = True

    def text(self, mask: Callable[[str], str]) -> str:
        if not self._has_gap:
            return mask((self._head + self._tail).decode(errors="replace"))
        head, tail = (mask(end.decode(errors="replace")) for end in (self._head, self._tail))
        return head[:-_MARGIN] + _GAP + tail[_MARGIN:]


def shorten(text: str, size: int) -> str:
    """Masked text, without its middle if it would take more than `size` bytes as JSON."""
    kept, shortened = len(text), text
    while (taken := len(orjson.dumps(shortened))) > size:
        kept = int(kept * size / taken * 0.98)
        shortened = text[: kept // 2] + _GAP + text[len(text) - kept // 2 :]
    return shortened
