import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from codemem import Memory
from codemem.errors import CodememError, Conflict, FormatError, InvalidInput
from codemem.settings import Settings
from tests.cli.driving import answer, codemem
from tests.histories import TASK, add, search, sessions, stock, user

QUERIES = [TASK, "AssertionError: 501 != 500", "portrait thumbnails are sideways", "deploy day"]


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    with Memory(tmp_path_factory.mktemp("exported")) as memory:
        stock(memory).remember(user_id="ann", text="Deploy on Tuesdays.")
        add(memory, "s", [user("The favicon is blurry")], request_id="r")
        memory.feedback(user_id="ann", id=search(memory, TASK)[0]["id"], helpful=False)
        memory.forget(user_id="ann", session_id="login")
        return list(memory.export(user_id="ann")), replies(memory)


def replies(memory, user_id="ann"):
    return [search(memory, query, user_id, explain=True, min_score=0) for query in QUERIES]


def test_an_import_gives_the_same_replies_once(memory, exported):
    lines, expected = exported
    assert memory.import_lines(lines) == {"user_id": "ann", "stored": 6, "known": 0}
    assert memory.import_lines(lines) == {"user_id": "ann", "stored": 0, "known": 6}
    assert replies(memory) == expected and list(memory.export(user_id="ann"))[:4] == lines[:4]
    with pytest.raises(Conflict):
        add(memory, "s", [user("Another body")], request_id="r")


def test_what_was_forgotten_is_not_exported_and_stays_forgotten_under_another_user(memory, exported):
    lines, expected = exported
    assert "LOGIN_URL" not in "".join(lines)
    memory.import_lines(lines, user_id="bob")
    memory.reindex()
    assert [[item["score"] for item in reply] for reply in replies(memory, "bob")] == [
        [item["score"] for item in reply] for reply in expected
    ]
    assert "login" not in sessions(search(stock(memory, "bob"), "login redirects forever", "bob"))


def test_a_session_of_the_same_name_is_kept_beside_the_imported_one(memory, exported):
    add(memory, "s", [user("The footer overlaps the cookie banner")])
    memory.import_lines(exported[0])
    assert search(memory, "favicon is blurry") and search(memory, "footer overlaps the cookie banner")


def test_vectors_of_another_model_are_made_anew(memory, exported):
    memory.import_lines(line.replace("MiniLM", "Other") for line in exported[0])
    assert replies(memory) == exported[1]


@pytest.mark.parametrize(
    ("harm", "error", "cause"),
    [
        (lambda lines: lines[:-1], InvalidInput, "cut short"),
        (lambda lines: lines[1:], InvalidInput, "no header"),
        (lambda lines: [*lines[:2], *lines[3:]], InvalidInput, "the end of 5 sources"),
        (lambda lines: [*lines[:2], lines[2][:50]], InvalidInput, "line 3 is not JSON"),
        (lambda lines: [lines[0], "9" * 5000], InvalidInput, "line 2 is not JSON"),
        (lambda lines: [lines[0].replace(":2,", ":3,")], FormatError, "format 3"),
        (lambda lines: [line.replace('"Message"', '"Massage"') for line in lines], InvalidInput, "Massage"),
    ],
)
def test_a_damaged_export_is_refused_with_its_cause(memory, exported, harm, error, cause):
    with pytest.raises(error, match=cause):
        memory.import_lines(harm(exported[0]))


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data())
def test_no_edited_export_can_break_a_search(tmp_path, exported, data):
    header, line = exported[0][0], data.draw(st.sampled_from(exported[0][1:-2]))
    node = row = json.loads(line)
    while True:
        key = data.draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
        if not (isinstance(node[key], dict | list) and node[key]):
            break
        node = node[key]
    node[key] = data.draw(st.sampled_from([None, "", -1, 2**70, 2**62, "\ud800", [], [""]]))
    with Memory(settings=Settings(tmp_path, embedder="none")) as memory:
        try:
            memory.import_lines([header, json.dumps(row), '{"end": 1}'], user_id=(name := repr(row)))
        except CodememError:
            assert search(memory, TASK, name) == []
        else:
            assert all(item["content"] for item in search(memory, TASK, name))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_commands_carry_a_memory_through_a_file(exported, tmp_path, encoding):
    data = "".join(exported[0]).replace("\n", "\r\n").encode(encoding)
    assert answer("import", "-", "--user", "bob", stdin=data)["stored"] == 6
    assert codemem("export", tmp_path / "out.jsonl", "--user", "bob").exit_code == 0
    assert (tmp_path / "out.jsonl").read_text() == codemem("export", "--user", "bob").stdout
    assert answer("import", tmp_path / "out.jsonl") == {"user_id": "bob", "stored": 0, "known": 6}


def test_a_mark_outside_its_source_s_records_is_refused(memory):
    source = {"key": "k", "session_id": "s", "batches": [], "forgotten": [[0, ""]]}
    rows = [{"codemem_export": 1, "user_id": "ann"}, {"source": source}, {"end": 1}]
    with pytest.raises(InvalidInput, match="outside its records"):
        memory.import_lines(map(json.dumps, rows))
