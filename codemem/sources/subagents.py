"""The run that a subagent's report quotes. What the subagent merely says of its tests is none."""

import re

from codemem.model.events import Ran
from codemem.parsing.testlogs import read_test_log

_LAUNCHED = re.compile(r"Async agent launched[^\n]{0,100}\s{1,4}agentId: ([\w-]{1,64})")
_FENCE = re.compile(r"^ {0,8}```[\w-]{0,30}[ \t]{0,9}$\n?", re.MULTILINE)
_PROMPT = re.compile(r"^\$ (\S[^\n]{0,500})\n", re.MULTILINE)
_MOST_BLOCKS = 20


def launched_agent(text: str) -> str:
    """The id of a subagent that went into the background."""
    launched = _LAUNCHED.match(text)
    return launched[1] if launched else ""


def quoted_run(report: str, last_output: str) -> list[Ran]:
    """The last whole log. Earlier ones are of code that the subagent has changed unseen."""
    blocks = _FENCE.split(report)
    for block in [*blocks[1::2][::-1][:_MOST_BLOCKS], "\n".join(blocks[::2])]:
        if (log := read_test_log(block)) and log.complete and not log.broken:
            if block.strip().rpartition("\n")[2].strip() in last_output:
                return []  # The transcript has the run itself.
            prompts = list(_PROMPT.finditer(block))
            if len(prompts) == 1:
                return [Ran(prompts[0][1], block[prompts[0].end() :])]
            return [Ran("", block)]
    return []
