"""What holds for Claude Code, Codex, Gemini CLI and message lists alike, and then each one's own traps."""

import json
from contextlib import suppress
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codemem.errors import InvalidInput
from codemem.model.episodes import Version
from codemem.model.records import Prompt, Prose, ToolCall, ToolResult, WorkContext, text_of
from codemem.sources.files import read_file
from tests import sessions
from tests.sessions import ANSWER, COMMAND, NEW, OLD, ROOT, TASK, claude_row, episodes_in, records_in, write
from tests.sources.transcripts import wrong_then_right

every_format = pytest.mark.parametrize("writer", sessions.WRITERS)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "session"


@every_format
@pytest.mark.parametrize("root", [ROOT, "C:\\Users\\Ada\\shop"])
def test_a_fix_is_one_verified_episode(path, writer, root):
    (episode,) = episodes_in(write(path, writer(root)))
    (change,) = episode.fix
    assert (episode.task, episode.answer) == (TASK, ANSWER)
    assert change.path.endswith("cart/pricing.py")
    assert change.path == "cart/pricing.py" or writer is sessions.anthropic  # It records no folder.
    assert (change.hunks[0].removed, change.hunks[0].added) == ([OLD], [NEW])
    assert (episode.verdict.outcome, episode.verdict.command) == ("passed", COMMAND)
    assert episode.symptom.test == "tests/test_pricing.py::test_total"


@every_format
def test_nothing_is_told_twice(path, writer):
    records = records_in(write(path, writer()))
    texts = [text_of(record) for record in records]
    assert isinstance(records[0], WorkContext)
    assert (texts.count(TASK), texts.count(ANSWER)) == (1, 1)
    assert sum(isinstance(record, ToolCall) for record in records) == 3


@every_format
def test_a_file_cut_anywhere_gives_a_prefix_under_the_same_id(path, writer):
    rows = writer()
    whole, text = records_in(write(path, rows)), sessions.jsonl(rows)
    name = next(read_file(path)).id
    for end in range(len(sessions.jsonl(rows[:2])), len(text), 61):
        path.write_text(text[:end])
        (history,) = read_file(path)
        records = list(history.records)
        assert (history.id, records) == (name, whole[: len(records)])


JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["type", "text"]), inner),
    max_leaves=3,
)


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


@pytest.mark.parametrize("writer", [*sessions.WRITERS, *wrong_then_right.WRITERS])
@given(st.lists(st.tuples(st.integers(0, 999), JUNK), min_size=1, max_size=12))
def test_mistyped_fields_raise_nothing_unforeseen(tmp_path_factory, writer, faults):
    rows = writer()
    spots = list(places(rows))
    for index, junk in faults:
        holder, key = spots[index % len(spots)]
        holder[key] = junk
    with suppress(InvalidInput):
        records = records_in(write(tmp_path_factory.getbasetemp() / "mistyped", rows))
        assert all(isinstance(text_of(record), str) for record in records)


@pytest.mark.parametrize(
    "row",
    [
        claude_row("user", "Expanded skill text", isMeta=True),
        claude_row("user", "What happened so far", isCompactSummary=True),
        claude_row("user", "<command-name>/clear</command-name>"),
        claude_row("user", "<system-reminder>Remember the list</system-reminder>"),
        claude_row("user", "Search the code for rounding", isSidechain=True),
        claude_row("user", [{"type": "image", "source": {"data": "AAAA"}}]),
        claude_row("assistant", "API Error: 529", isApiErrorMessage=True),
        claude_row("user", TASK, uuid="u0"),
        {"type": "attachment", "attachment": {"type": "hook_additional_context", "content": ["A card"]}},
    ],
)
def test_claude_code_leaves_out_what_no_person_wrote(path, row):
    plain = records_in(write(path, sessions.claude_code()))
    assert records_in(write(path, [*sessions.claude_code(), row])) == plain


def test_a_change_of_branch_counts_for_the_new_task_only(path):
    later = claude_row("user", "New task: export invoices as CSV", gitBranch="csv", cwd=f"{ROOT}/cart")
    write(path, [*sessions.claude_code(), later])
    assert [episode.version.branch for episode in episodes_in(path)] == ["main", "csv"]
    assert records_in(path)[-1].cwd == ROOT


def test_a_subagent_and_a_resumed_session_have_their_own_ids(tmp_path):
    resumed = "11111111-2222-3333-4444-555555555555"
    aside = [{**row, "isSidechain": True, "agentId": "a7"} for row in sessions.claude_code()]
    assert next(read_file(write(tmp_path / "aside", aside))).id == "s1-agent-a7"
    assert episodes_in(tmp_path / "aside")[0].task == TASK
    assert next(read_file(write(tmp_path / f"{resumed}.jsonl", sessions.claude_code()))).id == resumed


def test_results_keep_the_exit_code_and_the_original(path):
    results = [r for r in records_in(write(path, sessions.claude_code())) if isinstance(r, ToolResult)]
    assert (results[0].exit_code, results[1].original) == (1, sessions.SOURCE)


def test_a_giant_output_keeps_its_head_tail_and_exit_code(path):
    output = json.dumps({"output": "first\n" + "noise\n" * 50_000 + "last\n", "metadata": {"exit_code": 2}})
    rows = sessions.rollout(ROOT, *sessions.called("a", "shell", {"command": ["make"]}, output))
    result = records_in(write(path, rows))[-2]
    assert (result.text[:5], result.text[-5:], result.exit_code) == ("first", "last\n", 2)
    assert len(result.text) < 110_000


def test_codex_knows_its_version(path):
    setting = records_in(write(path, sessions.codex_middle()))[0]
    assert setting == WorkContext(Version("ada/shop", "4f1c2ab", "main"), ROOT)


def test_a_codex_command_that_never_ends_is_kept_before_the_next_prompt(path):
    running = "Process running with session ID 3\nOutput:\nListening\n"
    served = sessions.called("a", "exec_command", {"cmd": "make serve"}, running)
    rows = [*sessions.rollout(ROOT, *served), sessions.event("user_message", message="Stop it")]
    assert [type(r) for r in records_in(write(path, rows))[-4:]] == [Prose, ToolCall, ToolResult, Prompt]


@pytest.mark.parametrize("indent", [None, 2])
def test_one_value_reads_like_rows(path, indent):
    header, prompt, *_, work, answer = sessions.gemini_cli()
    for rows, value in [
        (sessions.gemini_cli(), {**header, "messages": [prompt, work, answer]}),
        (sessions.openai(), sessions.openai()),
        (sessions.anthropic(), {"messages": sessions.anthropic()}),
    ]:
        expected = records_in(write(path, rows))
        path.write_text(json.dumps(value, indent=indent))
        assert records_in(path) == expected


def test_each_row_of_a_data_set_is_a_history(path):
    rows = [{"messages": [{"role": "user", "content": task}]} for task in (TASK, "Add a CSV export")]
    first, second = read_file(write(path, rows))
    assert first.id != second.id
    assert not first.unique


def slash_command(name, arguments=""):
    return claude_row(
        "user", f"<command-name>/{name}</command-name>\n<command-args>{arguments}</command-args>"
    )


def test_a_slash_command_is_a_prompt_once_the_agent_replies(path):
    _, _, *work = sessions.claude_code()
    write(
        path, [slash_command("model", "fast"), slash_command("fix-bug", TASK), *work, slash_command("exit")]
    )
    assert [each.text for each in records_in(path) if isinstance(each, Prompt)] == [f"/fix-bug {TASK}"]
    assert [episode.task for episode in episodes_in(path)] == [TASK]


@pytest.mark.parametrize(("operation", "count"), [("remove", 1), ("popAll", 0)])
def test_a_queued_prompt_counts_if_the_agent_was_handed_it(path, operation, count):
    queued = [
        {"type": "queue-operation", "operation": "enqueue", "content": "The footer shows the wrong year"},
        {"type": "queue-operation", "operation": operation},
    ]
    write(path, [*sessions.claude_code(), *queued, claude_row("assistant", "Now the footer.")])
    assert [text_of(each) for each in records_in(path)].count("The footer shows the wrong year") == count


def test_a_session_stored_without_its_slash_command_keeps_its_id_and_gains_its_task(path, memory):
    _, _, *work = sessions.claude_code()
    history = next(read_file(write(path, [slash_command("fix-bug", TASK), *work])))
    records = list(history.records)
    found = []
    for some in ([each for each in records if not isinstance(each, Prompt)], records):
        list(memory.ingest(user_id="ann", histories=[replace(history, records=some)]))
        found += memory.latest(user_id="ann", skip=0, limit=9)
    assert [each.id for each in found] == [found[0].id] * 2 and found[1].episode.task == TASK
