"""Password hashes: argon2 is made, and bcrypt is accepted too."""

import unicodedata
from functools import cache

from pwdlib import PasswordHash
from pwdlib.exceptions import UnknownHashError
from pwdlib.hashers.argon2 import Argon2Hasher
from pwdlib.hashers.bcrypt import BcryptHasher

_HASHERS = PasswordHash((Argon2Hasher(), BcryptHasher()))
# The programs that make bcrypt hashes read no further, while this library refuses what is longer.
_BCRYPT_BYTES = 72


def hash_password(password: str) -> str:
    return _HASHERS.hash(unicodedata.normalize("NFC", password).encode(errors="replace"))


def is_password(password: str, hashed: str | None) -> bool:
    """With no hash it takes about as long to say no, so that the time gives no user's name away."""
    stored = hashed or _decoy()
    given = unicodedata.normalize("NFC", password).encode(errors="replace")
    try:
        matches = _HASHERS.verify(given[:_BCRYPT_BYTES] if stored.startswith("$2") else given, stored)
    except (UnknownHashError, ValueError):
        return False
    return matches and bool(hashed)


@cache
def _decoy() -> str:
    return hash_password("")
