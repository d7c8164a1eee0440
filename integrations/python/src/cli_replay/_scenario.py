"""Turns a test and its settings into the arguments of a session."""

from __future__ import annotations

import hashlib
import inspect
import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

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


def record_mode(config: pytest.Config) -> str:
    """The first imports come before pytest has parsed all its options."""
    mode = str(getattr(config.option, "cli_record", "none"))
    return str(config.known_args_namespace.cli_record) if mode == "none" else mode


def commands_of_suite(config: pytest.Config) -> list[str]:
    return list(config.getini("cli_replay_commands"))


@dataclass
class Settings:
    """What the markers of a test and the ini setting say together."""

    scenario: Any
    commands: tuple[str, ...]
    options: dict[str, Any]
    is_marked: bool


def settings_of(item: pytest.Item) -> Settings | None:
    markers = list(item.iter_markers("cli_replay"))
    commands = commands_of_suite(item.config)
    if not markers and not commands:
        return None
    options: dict[str, Any] = {}
    for marker in reversed(markers):
        commands += marker.args
        options.update(marker.kwargs)
    scenario = options.pop("scenario", None) or _path_of(item, item.name)
    return Settings(scenario, tuple(commands), options, bool(markers))


def fixture_path(fixture: pytest.FixtureDef[Any], request: Any) -> Path:
    """It depends on no test, so that any of them may come first."""
    name = f"fixture.{fixture.argname}"
    if hasattr(request, "param"):
        is_plain = isinstance(request.param, (str, int, bool))
        name += f"[{request.param if is_plain else request.param_index}]"
    source = Path(inspect.getfile(inspect.unwrap(fixture.func)))
    if request.scope in ("class", "module"):
        # A fixture may override another of its name, and use it.
        is_local = source == request.node.path
        return _path_of(request.node, name if is_local else f"{source.stem}.{name}")
    folder: Path = request.config.rootpath / fixture.baseid.partition("::")[0]
    folder = folder if folder.is_dir() else folder.parent
    return folder / "scenarios" / source.stem / _file_name(name)


def import_path(config: pytest.Config, module: ModuleType) -> Path:
    name, file = module.__name__, Path(module.__file__ or "")
    # What pytest calls its own modules depends on its options, and need not be unique.
    is_pytests = type(module.__loader__).__module__.startswith("_pytest.")
    if is_pytests and file.is_relative_to(config.rootpath):
        name = ".".join(file.relative_to(config.rootpath).with_suffix("").parts)
    return config.rootpath / "scenarios" / _file_name(f"import.{name}")


def _path_of(node: pytest.Item | pytest.Collector, name: str) -> Path:
    """`scenarios/MODULE/NAME.yaml`, beside the node's file."""
    chain = node.listchain()
    classes = [each.name for each in chain if isinstance(each, pytest.Class)]
    has_twin = any(HAS_TWIN in each.stash for each in chain)
    file = _file_name(".".join([*classes, name]), has_twin)
    return node.path.parent / "scenarios" / node.path.stem / file


def _file_name(name: str, has_twin: bool = False) -> str:
    safe = re.sub(r"[^A-Za-z0-9_.,=+@\[\]-]", "_", name)[:LONGEST_NAME]
    if safe != name or has_twin:
        # Two tests must not come to share a file.
        digest = hashlib.sha256(os.fsencode(name)).hexdigest()
        safe += "-" + digest[:8]
    return f"{safe}.yaml"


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
