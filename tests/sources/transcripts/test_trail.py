"""A reading that follows an earlier one's route gives the records of a whole reading, in their places."""

import random

import pytest

from codemem.model.codec import pack, unpack
from codemem.model.fingerprints import LOST
from codemem.sources.files import read_file
from codemem.sources.transcripts import claude_code, codex
from codemem.sources.transcripts.document import Document
from codemem.sources.transcripts.trail import Route, Trail
from tests.sessions import called, claude_row, event, item, jsonl, rollout, said

QUEUE = ("enqueue", "dequeue", "remove", "popAll")


def claude_rows(rng):
    """Any order of rows, with repeats of earlier ones, moves, slash commands and queued prompts."""
    rows = [claude_row("user", "Begin", uuid="first")]
    for number in range(120):
        text, place = f"Do {rng.randrange(4)}", {"uuid": f"u{number}"}
        call = {"type": "tool_use", "id": f"t{number}", "name": "Bash", "input": {"command": text}}
        common = [
            claude_row("user", text, **place),
            claude_row("assistant", [call], **place),
            claude_row("assistant", text, **place),
            {"type": "attachment", "attachment": {"type": "queued_command", "prompt": text}},
            rng.choice(rows),
        ]
        rare = [
            claude_row("user", text, rng.choice(["/a", "/b"]), gitBranch=rng.choice("xy"), **place),
            claude_row("user", "<command-name>/fix</command-name><command-args>it</command-args>", **place),
            *({"type": "queue-operation", "operation": name, "content": text} for name in QUEUE),
        ]
        rows.append(rng.choice(rare if rng.random() < 0.25 else common))
    return rows


def codex_rows(rng):
    """Any order of rows, with late outputs and events, moves, and commands that outlive their call."""
    rows = []
    for number in range(120):
        text, call = f"Do {rng.randrange(3)}", f"c{rng.randint(number // 2, number)}"
        running = f"Process running with session ID {rng.randrange(2)}\nOutput:\n{text}"
        choices = [
            [event("user_message", message=text)],
            [said("user", text), event("user_message", message=text)],
            [said("user", text)],
            [said("assistant", text)],
            [event("agent_message", message=text)],
            [rng.choice(called(call, "shell", {"command": text}, "ok"))],
            [event("exec_command_end", call_id=call, command=["ls"], exit_code=0, stdout=text)],
        ]
        rare = [
            called(call, "exec_command", {"cmd": text}, running),
            called(call, "write_stdin", {"session_id": rng.randrange(2)}, "done"),
            [item("custom_tool_call", name="exec", call_id=call, input="await tools.run()")],
            [{"type": "turn_context", "payload": {"cwd": rng.choice(["/a", "/b"])}}],
        ]
        rows += rng.choice(rare if rng.random() < 0.2 else choices)
    return rollout("/a", *rows)


def read(path, route=None):
    [history] = read_file(path)
    is_followed = route is not None and history.trail.follow(route)
    return list(history.records), unpack(pack(history.trail.route()), Route), is_followed


@pytest.mark.parametrize("invent", [claude_rows, codex_rows])
def test_a_growing_file_gives_the_same_records_wherever_it_was_cut(tmp_path, invent):
    path, passed_over, total = tmp_path / "s.jsonl", 0, 0
    for rng in map(random.Random, range(40)):
        text, route, before = jsonl(invent(rng)).replace("\n", "\n\nnot a row\n", 2), None, []
        for cut in [*sorted(rng.sample(range(len(text) // 5, len(text)), 4)), None]:
            path.write_text(text[:cut])
            whole, whole_route, _ = read(path)
            records, route, is_followed = read(path, route)
            assert is_followed == bool(before)
            assert [was if each is LOST else each for each, was in zip(records, whole, strict=True)] == whole
            assert whole[: len(before)] == before
            assert LOST not in records[max(0, len(before) - 1) :]
            assert route == whole_route
            before = whole
        passed_over, total = passed_over + records.count(LOST), total + len(records)
    assert passed_over > total / 10


@pytest.mark.parametrize("change", [lambda text: text.replace("Do 1", "Do 9", 1), lambda text: text[:-30]])
def test_a_route_is_not_followed_in_a_file_that_has_changed(tmp_path, change):
    path, text = tmp_path / "s.jsonl", jsonl(claude_rows(random.Random(0)))
    path.write_text(text)
    route = read(path)[1]
    path.write_text(change(text))
    assert read(path, route) == read(path)


def test_a_route_is_not_followed_by_the_reader_of_another_format(tmp_path):
    path, text = tmp_path / "s.jsonl", jsonl(codex_rows(random.Random(0)))
    path.write_text(text)
    route = read(path)[1]
    assert Trail(Document(path), codex.__name__).follow(route)
    assert not Trail(Document(path), claude_code.__name__).follow(route)
