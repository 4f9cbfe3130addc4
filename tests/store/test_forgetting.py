from dataclasses import replace

import pytest

from codemem.errors import NotFound
from codemem.model.episodes import Version
from codemem.model.records import History, Prompt, Prose, ToolCall, ToolResult
from tests.histories import PASSED, add, assistant, edit, run, search, user
from tests.store.works import (
    SAME_WORDS,
    commit_of,
    episodes,
    forget,
    id_of,
    restamped,
    shown,
    store,
    unstamped,
    work,
)
from tests.stores import stored_text

STAMPS = {
    "own times": lambda word, request: work(word, request),
    "one time": lambda word, request: work(word, request, time=1_700_000_000_000),
    "no times or ids": lambda word, request: unstamped(work(word, request)),
}


@pytest.mark.parametrize("stamps", STAMPS)
def test_work_with_the_same_words_outlives_a_forget_and_a_purge(plain, stamps):
    first, second, third = (STAMPS[stamps](word, SAME_WORDS) for word in ("quokka", "wombat", "lemur"))
    store(plain, "s", first, work("footer"), second)
    assert forget(plain, "quokka") == 1 and plain.purge() == 1
    store(plain, "s", first, work("footer"), second, work("header"), third)
    store(plain, "other", STAMPS[stamps]("tapir", SAME_WORDS))
    plain.reindex()
    assert shown(plain) == ["footer", "header", "lemur", "tapir", "wombat"]
    assert "quokka" not in stored_text()


def test_an_add_with_the_same_words_is_remembered_message_by_message(plain):
    def messages(word):
        return [user(SAME_WORDS), *run("1 failed"), *edit(f"{word}.py", "x = 1", "x = 2"), *run(PASSED)]

    add(plain, "s", messages("quokka"))
    forget(plain, "quokka")
    for message in messages("wombat"):
        add(plain, "s", [message])
    assert shown(plain) == ["wombat"] and episodes(plain)[0].episode.task == SAME_WORDS


REWRITES = {
    "moved down": lambda gone: [work("lemur"), gone],
    "stamped anew": lambda gone: [restamped(gone), work("lemur")],
    "result cut": lambda gone: [work("lemur"), [*gone[:4], replace(gone[4], text="…"), gone[5]]],
    "prompt edited": lambda gone: [
        [replace(gone[0], text="New task: quokka, reworded"), *gone[1:]],
        work("lemur"),
    ],
    "start cut off": lambda gone: [gone[1:], work("lemur")],
    "redacted better": lambda gone: [
        [
            replace(gone[0], text="quokka [REDACTED]"),
            replace(gone[1], arguments={"a": "[REDACTED]"}),
            *gone[2:],
        ],
        work("lemur"),
    ],
    "dropped": lambda gone: [work("lemur")],
}


@pytest.mark.parametrize("rewrite", REWRITES)
def test_a_forget_holds_when_the_transcript_is_rewritten(plain, rewrite):
    store(plain, "s", work("quokka"), work("wombat"))
    kept = id_of(plain, "wombat")
    forget(plain, "quokka")
    plain.purge()
    store(plain, "s", *REWRITES[rewrite](work("quokka")), work("wombat"))
    assert shown(plain) == ["lemur", "wombat"] and id_of(plain, "wombat") == kept
    store(plain, "s", work("quokka"), work("wombat"))
    assert shown(plain) == ["wombat"] and "quokka" not in stored_text()


@pytest.mark.parametrize("stamps", STAMPS)
def test_new_work_in_the_place_of_forgotten_work_is_remembered_under_another_id(plain, stamps):
    store(plain, "s", STAMPS[stamps]("quokka", None))
    gone = id_of(plain, "quokka")
    plain.feedback(user_id="ann", id=gone, helpful=False)
    forget(plain, "quokka")
    store(plain, "s", STAMPS[stamps]("wombat", None))
    assert [(each.id != gone, each.votes) for each in episodes(plain)] == [(True, 0)]
    with pytest.raises(NotFound):
        plain.get(user_id="ann", id=gone)


def test_work_that_goes_on_after_its_forget_stays_forgotten_and_the_next_has_its_folder(plain):
    more = [Prompt("That didn't work", 5), *work("quokka_again")[1:]]
    store(plain, "s", work("quokka")[:3])
    forget(plain, "quokka")
    plain.purge()
    store(plain, "s", work("quokka"), more, work("wombat"))
    assert shown(plain) == ["wombat"] and "quokka" not in stored_text()
    assert episodes(plain)[0].episode.version.repo == "shop/cart"


@pytest.mark.parametrize("original", [None, "a = 0\nsecret_quokka_line = 7\nb = 1\n"])
def test_forgotten_lines_are_not_the_next_task_s_context(plain, original):
    path = "/home/dev/shop/rates.py"
    first = [
        Prompt("Add the partner's rate", 1),
        ToolCall("Write", {"file_path": path, "content": "a = 0\nsecret_quokka_line = 7\nb = 1\n"}, "1"),
        ToolResult(f"File created successfully at: {path}", "1"),
        Prose("Added.", 2),
    ]
    second = [
        Prompt("New task: b should be two", 3),
        ToolCall("Edit", {"file_path": path, "old_string": "b = 1", "new_string": "b = 2"}, "2"),
        ToolResult("The file has been updated.", "2", original=original),
    ]
    store(plain, "s", first, second)
    earlier, later = (each.id for each in episodes(plain))
    assert "quokka" in plain.get(user_id="ann", id=later)["content"]
    plain.forget(user_id="ann", id=earlier)
    card = plain.get(user_id="ann", id=later)["content"]
    assert "+b = 2" in card and "quokka" not in card
    plain.purge()
    assert "quokka" not in stored_text()


@pytest.mark.parametrize("is_commit_later", [False, True])
@pytest.mark.parametrize("target", ["id", "session_id"])
def test_a_forget_takes_the_session_s_commit_too(plain, is_commit_later, target):
    commits = [commit_of("quokka"), commit_of("wombat")]
    store(plain, "s", work("quokka"))
    list(plain.ingest(user_id="ann", histories=[] if is_commit_later else commits))
    item = search(plain, "quokka report is empty")[0]
    plain.forget(user_id="ann", **{target: item[target]})
    list(plain.ingest(user_id="ann", histories=commits))
    plain.purge()
    assert shown(plain) == ["wombat"] and "quokka" not in stored_text()


@pytest.mark.parametrize("is_commit_later", [False, True])
def test_a_vote_moves_the_result_that_a_session_and_its_commit_make(plain, is_commit_later):
    store(plain, "s", work("quokka"))
    list(plain.ingest(user_id="ann", histories=[] if is_commit_later else [commit_of("quokka")]))
    plain.feedback(user_id="ann", id=search(plain, "Fill the quokka report")[0]["id"], helpful=False)
    list(plain.ingest(user_id="ann", histories=[commit_of("quokka")]))
    [item] = search(plain, "Fill the quokka report", explain=True)
    assert item["signals"]["misleading"] == pytest.approx(-item["score"] / 3, abs=1e-3)
    assert "marked misleading" in item["content"] and "Committed as" in item["content"]


def test_a_forget_reaches_the_same_timed_messages_in_another_session(plain):
    def messages(time):
        talk = [user("Why does quokka hang?"), *edit("quokka.py", "x = 1", "x = 2")]
        return [message | {"timestamp": time + step} for step, message in enumerate(talk)]

    for session, time in [("a", 10**12), ("copy", 10**12), ("again", 2 * 10**12)]:
        add(plain, session, messages(time))
    plain.forget(user_id="ann", session_id="a")
    add(plain, "later copy", messages(10**12))
    assert [each.session_id for each in episodes(plain)] == ["again"]


def test_a_reindex_applies_better_redaction_to_what_is_stored(plain, monkeypatch):
    token = "ghp_" + "a1B2" * 9
    records = [Prompt(f"Deploy with {token} fails", 1), Prose("Rotate it.", 2)]
    with monkeypatch.context() as patch:
        patch.setattr("codemem.backend.batches.storable", list)
        list(plain.ingest(user_id="ann", histories=[History("s", records)]))
    [before] = episodes(plain)
    assert token in stored_text() and plain.reindex() == 1 and token not in stored_text()
    assert [(each.id, each.episode.task) for each in episodes(plain)] == [
        (before.id, "Deploy with [REDACTED] fails")
    ]


@pytest.mark.parametrize(
    ("prompt", "hours"),
    [("Still need a migration that adds the verified column", 0), ("Actually, add paging", 9)],
)
def test_new_work_that_sounds_like_a_follow_up_is_remembered(plain, prompt, hours):
    start = 1_700_000_000_000
    store(plain, "s", work("quokka", time=start))
    forget(plain, "quokka")
    store(plain, "s", work("quokka", time=start), work("wombat", prompt, start + 9 + hours * 3_600_000))
    assert shown(plain) == ["wombat"]


def test_a_card_does_not_quote_a_forgotten_line_that_its_session_printed(plain):
    header = "--- a/c.py\n+++ b/c.py\n"
    wrote = assistant(f"{header}@@ -1,2 +1,3 @@\n a = 1\n+CODENAME = 'quokka_name'\n b = 2\n")
    saw = assistant(f"{header}@@ -1,3 +1,3 @@\n a = 1\n CODENAME = 'quokka_name'\n-b = 2\n+b = 3\n")
    add(plain, "s", [user("Add the codename"), wrote, user("New task: b is wrong"), saw])
    plain.forget(user_id="ann", id=episodes(plain)[0].id)
    [item] = search(plain, "quokka_name", min_score=0)
    assert "+b = 3" in item["content"] and "quokka" not in item["content"]


def test_an_older_commit_with_the_same_lines_is_not_the_session_s(plain):
    [record] = commit_of("quokka").records
    older = History("old", [replace(record, version=Version(commit="a" * 40), time=1_600_000_000_000)])
    list(plain.ingest(user_id="ann", histories=[older, commit_of("quokka")]))
    store(plain, "s", work("quokka"))
    assert plain.forget(user_id="ann", session_id="s")["forgotten"] == 2
    assert [each.session_id for each in episodes(plain)] == ["old"]


def test_a_forget_holds_in_another_version_of_a_history_with_no_id_of_its_own(plain):
    def ingest(last):
        records = unstamped([*work("quokka"), *work("wombat"), Prose(last)])
        list(plain.ingest(user_id="ann", histories=[History("chat", records, unique=False)]))

    ingest("Done for now.")
    forget(plain, "quokka")
    ingest("Done for good.")
    assert set(shown(plain)) == {"wombat"}


@pytest.mark.parametrize("is_forgotten", [False, True])
@pytest.mark.parametrize(
    ("stored", "read"),
    [("private_key: [REDACTED] here", "private_key: Ed25519PrivateKey here"), ("mysql -pS3cr3tPw9 db",) * 2],
)
def test_a_history_that_an_older_release_redacted_otherwise_is_known(
    plain, monkeypatch, is_forgotten, stored, read
):
    def ingest(text):
        history = History("chat", unstamped(work("quokka", f"Signing breaks: {text}")), unique=False)
        return next(plain.ingest(user_id="ann", histories=[history])).status

    with monkeypatch.context() as patch:
        patch.setattr("codemem.backend.batches.storable", list)
        ingest(stored)
    lines = list(plain.export(user_id="ann"))
    if is_forgotten:
        forget(plain, "quokka")
    assert ingest(read) == "known" and plain.import_lines(lines)["stored"] == 0
    assert shown(plain) == ([] if is_forgotten else ["quokka"])
