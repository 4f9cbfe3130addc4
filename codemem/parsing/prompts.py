"""What a person typed, told from what their agent's program writes in the same place."""

import re

_INJECTED = re.compile(
    r"<(?:local-command-|bash-(?:input|stdout|stderr)>|task-notification>|teammate-message|user-memory-input>"
    r"|[\w-]{1,40}-hook>|turn_aborted>|subagent_notification>|skill>)|\[Request interrupted"
    r"|Caveat: The messages below|Stop hook feedback:|Operation stopped by hook:"
    r"|Base directory for this skill:|This session is being continued|# AGENTS\.md instructions"
)
_NOTICE = re.compile(
    r"exactly one (?:action|command|bash|tool)|\A\W{0,3}format(?:ting)? error[:.!\n]|no tool calls? found"
    r"|(?:output|response|reply) was not formatted correctly|(?:last command .{0,300}|\Acommand )timed out"
    r"|continue (?:working )?on (?:the task|whatever)",
    re.IGNORECASE | re.DOTALL,
)
_EDITOR_TAGS = ("ide_opened_file", "ide_selection", "ide_diagnostics")
_ATTACHMENT = re.compile(r"\[Image(?: #\d{1,3}|: [^\]\n]{1,300})\] ?")
_SLASH_COMMAND = re.compile(r"/[a-zA-Z][\w:-]{0,60}(?:\s{1,9}|$)")
_GREETING = re.compile(
    r"(?i)(?:\W{0,4}(?:hi|hello|hey|there|good (?:morning|afternoon|evening)|are you there"
    r"|how are you(?: doing)?(?: today)?|thanks|thank you|你好)){1,4}\W{0,9}"
)
_DECLARATION = re.compile(
    r"(?i)(?:(?:new|next|another|different|separate|second|unrelated) (?:task|bug|issue|topic|question)"
    r"|unrelated|separately|新任务) ?[:,.\u2014\uff1a\uff0c-]"
)
_PLAN_OPENING = "Implement the following plan:"
_PLAN_POINTER = "If you need specific details from before exiting plan mode"
_OPENING_CHARS = 400


def typed_in(prompt: str) -> str:
    """Empty if no person wrote it. A slash command comes as it was typed, as in `/fix the totals`."""
    text = prompt.strip()
    for tag in _EDITOR_TAGS:
        text = without_spans(text, f"<{tag}>", f"</{tag}>").strip()
    if text.startswith("<command-"):
        name = _inside(text, "command-name").removeprefix("/")
        return f"/{name} {_inside(text, 'command-args')}".strip() if name else ""
    return "" if _INJECTED.match(text) else _ATTACHMENT.sub("", text).strip()


def is_harness_notice(prompt: str) -> bool:
    """Whether it complains of a format or a timeout. An issue may use such words, so ask only mid-task."""
    return bool(_NOTICE.search(prompt[:_OPENING_CHARS]))


def is_greeting(prompt: str) -> bool:
    return bool(_GREETING.fullmatch(prompt))


def declares_new_work(prompt: str) -> bool:
    """Whether it opens with a label such as "New task:", by which the person draws the line themselves."""
    return bool(_DECLARATION.match(prompt))


def plan_in(prompt: str) -> str:
    """The approved plan with which Claude Code opens a session, without its wrapping; else empty."""
    is_plan = prompt.startswith(_PLAN_OPENING)
    return prompt.removeprefix(_PLAN_OPENING).partition(_PLAN_POINTER)[0].strip() if is_plan else ""


def command_arguments(prompt: str) -> str | None:
    """What follows a slash command; None if the prompt is no such command."""
    found = _SLASH_COMMAND.match(prompt)
    return prompt[found.end() :] if found else None


def without_spans(text: str, opening: str, closing: str) -> str:
    kept, position = [], 0
    while (start := text.find(opening, position)) >= 0 and (end := text.find(closing, start)) >= 0:
        kept.append(text[position:start])
        position = end + len(closing)
    return "".join(kept) + text[position:]


def _inside(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()
