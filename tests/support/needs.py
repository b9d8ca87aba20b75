"""Skipping a test whose real part is missing, which in CI is a failure."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def need(present, why):
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(why)


def shared_folder():
    folder = ROOT.parent / "shared"
    need((folder / "payloads").is_dir(), "the recorded webhook payloads are not in ../shared/payloads")
    return folder
