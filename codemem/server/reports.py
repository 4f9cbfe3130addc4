"""What a worker process tells the front about itself."""

from collections.abc import Mapping
from dataclasses import dataclass

from codemem.server.jobs import Kind

PULSE_SECONDS = 0.5


@dataclass(frozen=True)
class Pulse:
    """A sign of life."""

    is_embedding_failing: bool


@dataclass(frozen=True)
class Greeting:
    """Sent once, when it has warmed up."""

    is_embedding_failing: bool
    operations: Mapping[str, Kind]
