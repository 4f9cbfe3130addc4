"""What holds for every agent's own transcript, and then each one's traps."""

import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from codemem.errors import InvalidInput
from codemem.model.episodes import Version
from codemem.model.records import Prompt, ToolCall, ToolResult, text_of
from codemem.sources.agent_folders import transcripts_for
from codemem.sources.files import read_file
from tests import sessions
from tests.sessions import (
    ANSWER,
    COMMAND,
    FAILED,
    NEW,
    OLD,
    PASSED,
    ROOT,
    TASK,
    episodes_in,
    records_in,
    write,
)
from tests.sources.transcripts import wrong_then_right as agents

every_agent = pytest.mark.parametrize("writer", agents.WRITERS)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "session"


def prompts_in(path):
    return [record.text for record in records_in(path) if isinstance(record, Prompt)]


@pytest.mark.parametrize("writer", agents.WITH_RESULTS)
def test_a_wrong_fix_and_then_the_right_one_are_one_verified_episode(path, writer):
    (episode,) = episodes_in(write(path, writer()))
    (change,) = episode.fix
    assert (episode.task, episode.answer) == (TASK, ANSWER)
    assert (change.path, change.hunks[0].removed, change.hunks[0].added) == ("cart/pricing.py", [OLD], [NEW])
    assert (episode.verdict.outcome, episode.verdict.command) == ("passed", COMMAND)
    assert episode.symptom.test == "tests/test_pricing.py::test_total"
    assert len(episode.attempts) == 1 and agents.WRONG.strip() in repr(episode.attempts)
    assert [result.exit_code for result in records_in(path) if "passed" in text_of(result)] == [1, 1, 0]


@every_agent
def test_only_the_person_s_words_are_a_prompt_and_no_hook_s_words_are_kept(path, writer):
    assert prompts_in(write(path, writer())) == [TASK]
    assert not any(word in repr(records_in(path)) for word in ("An earlier card", "So far", "untrusted"))
    assert next(read_file(path)).agent


@every_agent
def test_a_session_that_grows_keeps_its_id_and_its_first_records(path, writer):
    rows = writer()
    whole, name = records_in(write(path, rows)), next(read_file(path)).id
    messages = rows[0].get("messages")
    for end in range(2, len(messages or rows)):
        (history,) = read_file(
            write(path, [{**rows[0], "messages": messages[:end]}] if messages else rows[:end])
        )
        records = list(history.records)
        assert (history.id, records) == (name, whole[: len(records)])


@pytest.mark.parametrize("writer", [*agents.WRITERS, *sessions.WRITERS])
@pytest.mark.parametrize("indent", [None, 2])
def test_rows_saved_as_one_array_read_the_same(path, writer, indent):
    rows = writer()
    expected = records_in(write(path, rows))
    path.write_text(json.dumps(rows if len(rows) > 1 else rows[0], indent=indent))
    assert records_in(path) == expected


@pytest.mark.parametrize(
    ("writer", "variable", "usual", "file"),
    [
        (agents.gemini_cli, "GEMINI_CLI_HOME", "", ".gemini/tmp/shop/chats/parent/s1.jsonl"),
        (agents.copilot_cli, "COPILOT_HOME", ".copilot", "session-state/s1/events.jsonl"),
        (agents.qwen_code, "QWEN_HOME", ".qwen", "projects/shop/chats/s1.jsonl"),
        (agents.pi, "PI_CODING_AGENT_DIR", ".pi/agent", "sessions/--shop--/s1.jsonl"),
        (agents.cline_xml, "CLINE_DIR", ".cline", "data/tasks/17/api_conversation_history.json"),
        (agents.cline_session, "CLINE_DIR", ".cline", "data/sessions/s1/s1.messages.json"),
        (agents.cursor, "CURSOR_CONFIG_DIR", ".cursor", "projects/home-ada-shop/agent-transcripts/a/a.jsonl"),
    ],
)
def test_sessions_are_found_where_the_agent_keeps_them(tmp_path, monkeypatch, writer, variable, usual, file):
    monkeypatch.delenv(variable, raising=False)
    at_home, moved = write(Path.home() / usual / file, writer()), write(tmp_path / file, writer())
    assert list(transcripts_for([Path(ROOT)])) == [at_home]
    assert list(transcripts_for([Path(f"{ROOT}-two")])) == []
    monkeypatch.setenv(variable, str(tmp_path))
    assert list(transcripts_for([Path(ROOT)])) == [moved]


def test_a_subagent_s_own_file_is_delegated(tmp_path):
    gemini, opencode, cline = agents.gemini_cli(), agents.opencode(), agents.cline_session()
    gemini[0]["kind"], opencode[0]["info"]["parentID"], cline[0]["agent"] = "subagent", "ses_0", "subagent"
    qwen = [{**row, "isSidechain": True, "agentId": "a7"} for row in agents.qwen_code()]
    for rows in (gemini, opencode, cline, qwen, agents.codex_subagent(), agents.cursor()):
        assert records_in(write(tmp_path / "subagents/file", rows))[0].is_delegated
    assert not any(
        records_in(write(tmp_path / "file", w()))[0].is_delegated for w in agents.WITH_RESULTS[:-1]
    )


def test_a_codex_subagent_whose_order_is_encrypted_goes_by_its_name(path):
    assert prompts_in(write(path, agents.codex_subagent(order="gAAAAABp-x_9=="))) == ["fix totals"]


@pytest.mark.parametrize("tool", ["spawn_agent", "exec_command", "apply_patch"])
def test_a_codex_call_without_output_hides_no_later_event(path, tool):
    rows = sessions.codex_newest()
    rows.insert(5, sessions.item("function_call", name=tool, call_id="lost", arguments="{}"))
    (episode,) = episodes_in(write(path, rows))
    assert episode.fix and episode.verdict.outcome == "passed"


def test_opencode_leaves_out_what_was_undone(path, memory):
    (session,) = agents.opencode()
    outcomes = []
    for revert in (None, {"messageID": "msg_c5"}, {"messageID": "msg_a"}):
        session["info"]["revert"] = revert
        list(memory.ingest(user_id="ann", histories=read_file(write(path, [session]))))
        episodes = [each.episode for each in memory.latest(user_id="ann", skip=0, limit=9)]
        outcomes.append([episode.verdict.outcome for episode in episodes if episode.fix])
    assert outcomes == [["passed"], ["failed"], []]


def test_opencode_waits_for_a_call_that_still_runs(path):
    (session,) = agents.opencode()
    first, second = (message["parts"][1] for message in session["messages"][1:3])
    first["state"]["status"] = "running"
    session["messages"][1:] = [{"info": {"role": "assistant"}, "parts": [first, second]}]
    assert not any(isinstance(record, ToolCall) for record in records_in(write(path, [session])))


@pytest.fixture
def database(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    (tmp_path / "opencode").mkdir()
    return tmp_path / "opencode/opencode.db"


def test_opencode_s_database_gives_what_its_export_does(path, database):
    (session,) = agents.opencode()
    with closing(sqlite3.connect(database, isolation_level=None)) as running:
        running.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;"
            "CREATE TABLE session (id, directory, parent_id, revert, time_created);"
            "CREATE TABLE message (id, session_id, time_created, data);"
            "CREATE TABLE part (id, message_id, session_id, data);"
            f"INSERT INTO session VALUES ('ses_1', '{ROOT}', NULL, NULL, 1), ('ses_2', '/x', NULL, NULL, 2)"
        )
        for message in reversed(session["messages"]):
            name, info = message["info"]["id"], json.dumps(message["info"])
            running.execute("INSERT INTO message VALUES (?, 'ses_1', 1, ?)", [name, info])
            parts = [(part["id"], name, json.dumps(part)) for part in message["parts"]]
            running.executemany("INSERT INTO part VALUES (?, ?, 'ses_1', ?)", parts)
        (found,) = transcripts_for([Path(ROOT)])
        assert (next(read_file(found)).id, records_in(found)) == ("ses_1", records_in(write(path, [session])))


def test_a_broken_opencode_database_is_reported_and_hides_no_other_agent(database):
    database.write_text("no database " * 20)
    other = write(Path.home() / ".pi/agent/sessions/a/s1.jsonl", agents.pi())
    broken, found = transcripts_for([Path(ROOT)])
    assert found == other
    with pytest.raises(InvalidInput, match="OpenCode's database cannot be read"):
        read_file(broken)


def test_pi_s_call_and_result_without_ids_belong_together(tmp_path):
    rows = re.sub(r'"(toolCallId|id)": "', r'"_\1": "', json.dumps(agents.pi()[1:]))
    records = records_in(write(tmp_path / "s.jsonl", [agents.pi()[0], *json.loads(rows)]))
    assert any(isinstance(record, ToolResult) for record in records)


def test_an_opencode_database_whose_schema_is_no_text_is_reported(database):
    with closing(sqlite3.connect(database)) as sound:
        sound.execute("CREATE TABLE session (id, directory, parent_id, revert, time_created)")
    database.write_bytes(database.read_bytes().replace(b"CREATE TABLE", b"CREATE \xffABLE"))
    with pytest.raises(InvalidInput, match="OpenCode's database cannot be read"):
        read_file(database / "ses_1")


def test_copilot_knows_its_version_and_counts_a_subagent_s_work_for_the_person_s_task(path):
    start, asked, _, *work = agents.copilot_cli()
    order = agents.copilot_event("user.message", content="Look at the pricing")
    (episode,) = episodes_in(
        write(path, [start, asked, *({**row, "agentId": "a"} for row in [order, *work])])
    )
    assert (episode.task, episode.verdict.outcome) == (TASK, "passed")
    assert episode.version == Version("ada/shop", "4f1c2ab", "main")


@pytest.mark.parametrize(
    ("ending", "outcome"),
    [(f"{PASSED}<shellId: 4 completed with exit code 0>", "passed"), (None, "unverified")],
)
def test_a_copilot_command_that_outlives_its_call_counts_once_it_has_ended(path, ending, outcome):
    slow = "collecting\n<command with shellId: 4 is still running after 30 seconds.>"
    rows = [*agents.copilot_cli()[:-3], *agents.copilot_exchange("x", "bash", {"command": COMMAND}, slow)]
    rows += agents.copilot_exchange("y", "read_bash", {"shellId": "4"}, ending or slow)
    assert episodes_in(write(path, rows))[0].verdict.outcome == outcome


def test_a_pi_call_that_was_aborted_changes_nothing(path):
    call = {"type": "toolCall", "id": "x", "name": "write", "arguments": {"path": "a.py", "content": "x = 1"}}
    aborted = agents.pi_entry("assistant", [call], stopReason="aborted")
    assert records_in(write(path, [*agents.pi(), aborted])) == records_in(write(path, agents.pi()))


@pytest.mark.parametrize(("is_private", "codes"), [(False, [1]), (True, [])])
def test_a_command_typed_into_pi_counts_unless_it_was_kept_from_the_model(path, is_private, codes):
    typed = {"command": COMMAND, "output": FAILED, "exitCode": 1, "excludeFromContext": is_private}
    records = records_in(write(path, [*agents.pi()[:2], agents.pi_entry("bashExecution", None, **typed)]))
    assert [record.exit_code for record in records if isinstance(record, ToolResult)] == codes


def test_cline_takes_feedback_for_a_prompt_but_not_a_tag_in_a_file(path):
    rows = [
        *agents.cline_xml()[:-1],
        agents.texts(
            "user", "[attempt_completion] Result:\nSee this:\n<feedback>\nRound it too\n</feedback>"
        ),
        agents.texts("assistant", "<read_file>\n<path>form.html</path>\n</read_file>"),
        agents.texts("user", "[read_file for 'form.html'] Result:\n<feedback>Five stars</feedback>"),
    ]
    assert prompts_in(write(path, rows)) == [TASK, "Round it too"]


def test_cursor_shows_the_change_and_claims_no_outcome(tmp_path):
    name = "11111111-2222-3333-4444-555555555555"
    path = write(tmp_path / f"home-ada-shop/agent-transcripts/{name}/{name}.jsonl", agents.cursor())
    (episode,) = episodes_in(path)
    assert (episode.fix[0].path, episode.fix[0].hunks[0].added) == ("cart/pricing.py", [NEW])
    assert (episode.task, episode.answer) == (TASK, f"{ANSWER} All tests pass.")
    assert episode.verdict.outcome == "unverified"
    assert (next(read_file(path)).id, records_in(path)[1].time) == (name, 1_772_445_900_000)
