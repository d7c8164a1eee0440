"""Turns a test and its settings into the arguments of a session."""

from __future__ import annotations

import hashlib
import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import pytest

# This leaves room for what a recording adds to the names of its other files.
LONGEST_NAME = 120

HAS_TWIN = pytest.StashKey[bool]()


def note_twins(nodes: Sequence[pytest.Item | pytest.Collector]) -> None:
    """On macOS and Windows, `test[-v]` and `test[-V]` would be one file."""
    counts = Counter(node.name.lower() for node in nodes)
    for node in nodes:
        if counts[node.name.lower()] > 1 and not node.name.islower():
            node.stash[HAS_TWIN] = True


def default_path(item: pytest.Item) -> Path:
    """`scenarios/MODULE/TEST.yaml`, beside the test's file."""
    classes = [node.name for node in item.listchain() if isinstance(node, pytest.Class)]
    name = ".".join([*classes, item.name])
    safe = re.sub(r"[^A-Za-z0-9_.,=+@\[\]-]", "_", name)[:LONGEST_NAME]
    if safe != name or any(HAS_TWIN in node.stash for node in item.listchain()):
        # Two tests must not come to share a file.
        digest = hashlib.sha256(os.fsencode(name)).hexdigest()
        safe += "-" + digest[:8]
    return item.path.parent / "scenarios" / item.path.stem / f"{safe}.yaml"


def as_flags(options: Mapping[str, object]) -> list[str]:
    """`redact_env=["A", "B"]` becomes `--redact-env=A --redact-env=B`."""
    flags = []
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if value is True:
            flags.append(flag)
        elif isinstance(value, Mapping):
            flags += [f"{flag}={key}={each}" for key, each in value.items()]
        elif isinstance(value, (list, tuple)):
            flags += [f"{flag}={each}" for each in value]
        elif value is not False and value is not None:
            flags.append(f"{flag}={value}")
    return flags
