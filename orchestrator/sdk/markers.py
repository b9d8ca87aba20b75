"""Hidden markers, by which an actor recognises what it wrote, on forges that keep HTML comments."""

import re

from orchestrator.sdk.forge import Body

_MARKER = re.compile(r"\n{0,2}<!-- treadle:([a-z0-9-]{1,64}) -->")
_LOOKALIKE = re.compile(r"(?<=<!-- treadle):")


def embed_markers(body: Body) -> str:
    return body.text + "".join(f"\n\n<!-- treadle:{marker} -->" for marker in body.markers)


def extract_markers(text: str | None) -> tuple[str, frozenset[str]]:
    """The text without its markers, and the markers."""
    return _MARKER.sub("", text or ""), frozenset(_MARKER.findall(text or ""))


def defuse_markers(text: str) -> str:
    """Keeps echoed text from posing as a marker."""
    return _LOOKALIKE.sub(" :", text)
