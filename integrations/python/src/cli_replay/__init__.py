"""Types for the tests that use the pytest plugin."""

from ._fixture import CliReplay
from ._protocol import Call
from ._scope import CliReplayWarning

__all__ = ["Call", "CliReplay", "CliReplayWarning"]
