"""A long invented Claude Code session, whose tasks edit one file and each have a word of their own."""

import random
from datetime import UTC, datetime, timedelta

from tests.sessions import PASSED, claude_row

WORDS = ("apricot", "bramble", "cobalt", "dolphin", "ember", "fennel", "garnet", "heron", "indigo", "juniper")
WORDS += (
    "kestrel",
    "lantern",
    "marble",
    "nutmeg",
    "orchid",
    "pelican",
    "quartz",
    "raven",
    "saffron",
    "tundra",
)
PRIVATE = "payroll_of_the_board"


def tasks(root, seed=0):
    """The rows of each task. With a seed, some sound like a follow-up."""
    rng, rows, found = random.Random(seed), [], []
    path = f"{root}/cart/reports.py"
    text = "".join(f"def report_{number}():\n    return -{number}.0\n\n\n" for number in range(len(WORDS)))

    def say(role, content, **more):
        time = datetime(2025, 1, 1, tzinfo=UTC) + timedelta(seconds=20 * len(rows))
        rows.append(claude_row(role, content, root, uuid=f"u{len(rows)}", timestamp=time.isoformat(), **more))

    def use(name, output, more=None, **arguments):
        call = f"t{len(rows)}"
        say("assistant", [{"type": "tool_use", "id": call, "name": name, "input": arguments}])
        say("user", [{"type": "tool_result", "tool_use_id": call, "content": output}], **more or {})

    def edit(old, new):
        nonlocal text
        before, text = {"toolUseResult": {"originalFile": text}}, text.replace(old, new)
        use("Edit", "The file has been updated.", before, file_path=path, old_string=old, new_string=new)

    for number, word in enumerate(WORDS):
        start, line = len(rows), f"    return -{number}.0"
        failed = f"FAILED tests/test_{word}.py::test_it - KeyError: '{word}'\n=== 1 failed in 0.02s ==="
        opening = rng.choice(["New task: fix", "New task: fill", "Also fix"]) if seed else "New task: fix"
        say("user", f"{opening} the empty {word} report")
        use("Bash", f"private/pay.csv: {PRIVATE}\nREADME.md: {word}", command=f"grep -r {word} .")
        use("Bash", failed, command="pytest")
        if rng.random() < 0.5:
            edit(line, line := f"    return guess('{word}')")
            use("Bash", failed, command="pytest")
            say("user", rng.choice(["That still fails.", "No, always use lookup here.", "Go on"]))
        edit(line, f"    return lookup('{word}_value')")
        use("Bash", PASSED, command="pytest")
        say("assistant", [{"type": "text", "text": f"The cause is that report_{number} ignored {word}."}])
        found.append(rows[start:])
    return found
