"""Whether a prompt or a command's output is worth a recall, and the query for it."""

import re

_NO_TASK = re.compile(r"/[\w:-]+(?:\s|$)|!|<(?:command-|local-command-|bash-|task-notification|hook_prompt)")
_SIGNS = ("error", "fail", "exception", "traceback", "panic", "fatal", "assert", "not ok", ".go:", *"✖✗✘❌●")
_MIN_TERMS = 3
_READ_CHARS = 100_000  # From each end of an output.


def task_in(prompt: str) -> str:
    """Empty for "yes, go on", a greeting, a slash command, or a notice from the agent's harness."""
    from codemem.parsing.prompts import is_greeting, is_harness_notice
    from codemem.parsing.words import is_identifier, terms, words

    prompt = prompt.strip()
    if _NO_TASK.match(prompt) or is_greeting(prompt) or is_harness_notice(prompt):
        return ""
    # "Bump the version" matches something in any history, and says too little to tell what.
    opening = prompt[:_READ_CHARS]
    if len(set(terms(opening))) < _MIN_TERMS and not any(map(is_identifier, words(opening))):
        return ""
    from codemem.distill.tasks.titles import is_mere_reaction

    return "" if is_mere_reaction(prompt) else prompt


def failure_in(command: str, output: str, exit_code: int | None = None) -> str:
    """Empty unless the output shows a failure. The parsers are loaded only if it has a sign of one."""
    if len(output) > 2 * _READ_CHARS:
        output = f"{output[:_READ_CHARS]}\n{output[-_READ_CHARS:]}"
    lowered = output.lower()
    if not any(sign in lowered for sign in _SIGNS):
        return ""
    from codemem.agents.hook.failures import failure_query

    return failure_query(command, output, exit_code)
