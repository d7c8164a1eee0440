"""Types for the tests that use the pytest plugin."""

from ._fixture import CliReplay, CliReplayWarning
from ._protocol import Call

__all__ = ["Call", "CliReplay", "CliReplayWarning"]
