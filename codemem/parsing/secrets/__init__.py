"""Replace secrets with a marker, and leave code, JSON and the number of lines as they were.

A secret is found by its shape, its name or its place. The less a name says, the more random the value must
look. These are missed: a password under four characters, or one that reads like a sentence or like code; a
`value:` before its `name:`; and lines from the middle of a private key, without its first or last.
"""

from codemem.parsing.secrets.names import is_secret_name
from codemem.parsing.secrets.redaction import redact, redact_arguments, redact_lines, redact_named
from codemem.parsing.secrets.values import MARKER

__all__ = ["MARKER", "is_secret_name", "redact", "redact_arguments", "redact_lines", "redact_named"]
