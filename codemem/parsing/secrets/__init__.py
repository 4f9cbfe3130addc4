"""Replace secrets with a marker, and leave code, JSON and the number of lines as they were."""

from codemem.parsing.secrets.names import is_secret_name
from codemem.parsing.secrets.redaction import redact, redact_arguments, redact_lines, redact_named
from codemem.parsing.secrets.values import MARKER

__all__ = ["MARKER", "is_secret_name", "redact", "redact_arguments", "redact_lines", "redact_named"]
