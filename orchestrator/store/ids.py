"""Ids that sort by age, so that indexes grow at their end and lists page by id."""

import itertools
import secrets
import time

# The sequence parts two ids of one microsecond, and the random digits those of two nodes.
_sequence = itertools.count()
_NODE = secrets.token_hex(3)


def new_id(prefix: str) -> str:
    return f"{prefix}_{time.time_ns() // 1000:013x}{next(_sequence) & 0xFF:02x}{_NODE}"
