"""Reading a webhook's body from a file, however it was saved."""

import codecs
from typing import BinaryIO

from orchestrator.sdk import Malformed
from orchestrator.sdk.payloads import LARGEST_BODY


def read_saved_payload(stream: BinaryIO) -> bytes:
    """As UTF-8, or Malformed."""
    body = stream.read(LARGEST_BODY + 1)
    if len(body) > LARGEST_BODY:
        raise Malformed("the body is over the limit of 25 MB for a webhook")
    # PowerShell saves UTF-16, and Notepad a byte order mark.
    if body.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return body.decode("utf-16", errors="replace").encode()
    return body.removeprefix(codecs.BOM_UTF8)
