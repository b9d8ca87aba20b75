"""`treadle hash-password`."""

import sys

import typer

from orchestrator.cli.output import Failure, say


def hash_password() -> None:
    """Print a password's hash, for `auth:`. It asks for the password, or reads it from standard input."""
    from orchestrator.web import passwords

    if sys.stdin.isatty():
        password = typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
    else:
        try:
            password = sys.stdin.buffer.readline().decode("utf-8-sig").rstrip("\r\n")
        except UnicodeDecodeError:
            raise Failure("the password is not UTF-8; type it at the prompt instead") from None
    if not password:
        raise Failure("the password is empty; type one, or pipe it in", 2)
    say(passwords.hash_password(password))
