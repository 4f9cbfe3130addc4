import json
from datetime import UTC, datetime, timedelta

import pytest

from codemem import Memory
from codemem.checkout import Checkout
from codemem.sources.echoes import without_cards
from tests.cli.driving import FIXED, MESSAGE, USER, answer, codemem, commit, git, transcript, write
from tests.histories import RIGHT, TASK, add, pricing_session
from tests.lessons import CHANGELOG, work


@pytest.fixture
def ingested(repo):
    git(repo, "config", "user.name", "Ann Lee")
    answer("ingest", ".")
    return repo


def titles(*arguments):
    return [entry["title"] for entry in answer("log", *arguments)["data"]]


def test_notes_have_an_author_a_date_and_a_scope(ingested, monkeypatch):
    monkeypatch.chdir(ingested / "cart")
    old = answer("remember", "use yarn", "--always")
    assert "Replaces: " in codemem("remember", "Correction: use bun").stdout
    answer("remember", "Amounts are cents", "--path", "pricing.py", "--path", "*.sql")
    today = datetime.now(UTC).date()
    listed = codemem("notes").stdout
    assert f"{today} · rule in *.sql, cart/pricing.py · Ann Lee: Amounts are cents" in listed
    assert f"    replaces {old['id'][:8]}: use yarn" in listed
    assert "use bun" in codemem("brief").stdout and "are cents" in codemem("brief", "pricing.py").stdout
    monkeypatch.chdir(ingested)
    answer("remember", "Mind the rate", "--path", "cart/")
    assert "Mind the rate" not in codemem("brief", "web/cart/a.js").stdout
    assert "no note or rule" in codemem("remember", "a", "--replaces", "ffff").stderr


def test_the_listings_are_not_remembered_when_an_agent_prints_them(ingested):
    answer("remember", "use yarn")
    answer("remember", "Correction: use bun")
    for command in ("notes", "log"):
        printed = codemem(command).stdout
        assert "bun" in printed and without_cards(f"[tool_result] {printed}after") == "[tool_result] after"


def test_a_line_amid_a_private_key_is_redacted_before_it_goes_anywhere(repo):
    body = ["MIIEvQIBADANBgkqhkiG9w0BAQEFAASC" + letter * 32 for letter in "abcdefghijkl"]
    write(
        repo / "conf.py",
        "\n".join(['KEY = """-----BEGIN PRIVATE KEY-----', *body, '-----END PRIVATE KEY-----"""']),
    )
    assert "MIIE" not in repr(Checkout.at(repo).line("conf.py", 7))


def test_a_session_here_has_an_author_and_an_agent_and_one_from_elsewhere_only_an_agent(ingested, outside):
    answer("ingest", write(outside / "own.jsonl", transcript("own", CHANGELOG, cwd=ingested)))
    answer("ingest", write(outside / "other.jsonl", transcript("other", "Sort the invoices", cwd="/srv/x")))
    assert titles("--author", "ann") == [CHANGELOG] and len(titles("--agent", "claude")) == 2
    assert titles("--author", "test@example.org") == [MESSAGE, "Price a cart"]
    assert f"derived rule · Ann Lee: {CHANGELOG}" in codemem("notes").stdout


def test_a_subagents_transcript_gives_no_rule(ingested, outside):
    rows = (
        json.loads(row) | {"isSidechain": True, "agentId": "a1"}
        for row in transcript("s", CHANGELOG).splitlines()
    )
    assert (
        answer("ingest", write(outside / "agent-a1.jsonl", "\n".join(map(json.dumps, rows))))["episodes"] == 1
    )
    assert answer("notes") == {"data": []}


def test_the_log_takes_days_and_tags(repo, monkeypatch):
    yesterday = datetime.now().replace(hour=12, minute=0) - timedelta(1)
    for days, name in ((3, "old"), (0, "recent")):
        monkeypatch.setenv("GIT_COMMITTER_DATE", (yesterday - timedelta(days)).isoformat(timespec="seconds"))
        commit(repo, f"Add the {name} module", {f"cart/{name}.py": "a = 1\n"})
        git(repo, "tag", "-a", "-m", name, f"v1.{3 - days}")
    answer("ingest", ".")
    assert titles("--since", "yesterday", "--until", "yesterday") == ["Add the recent module"]
    assert titles("--since", "v1.0", "--until", "v1.3") == ["Add the recent module"]
    # These two are dated after both tags, and are their ancestors all the same.
    assert titles("--until", "v1.0") == [MESSAGE, "Price a cart", "Add the old module"]
    with Memory() as memory:  # With no checkout, by the releases of the stored commits.
        assert [each["title"] for each in memory.log(user_id=USER, until="v1.0")["data"]] == [
            "Add the old module"
        ]
    assert " · Test · Add the old module · cart/old.py" in codemem("log", "--path", "cart/old.py").stdout
    assert "There is more" in codemem("log", "-n", "1").stderr
    assert "fewer filters" in codemem("search", TASK, "--since", "v1.3").stderr


@pytest.mark.parametrize(
    ("option", "value"),
    [("--since", "v9.9"), ("--until", "--all"), ("--kind", "bug"), ("--metadata", "team")],
)
@pytest.mark.parametrize("command", [["log"], ["search", "a"]])
def test_a_bad_filter_is_named(repo, command, option, value):
    result = codemem(*command, f"{option}={value}")
    assert result.exit_code and option[2:] in result.stderr


def test_show_takes_the_hash_that_a_card_prints(ingested):
    [item, _] = answer("history", "cart/pricing.py")["data"]
    assert item["session_id"][:7] in item["content"]
    assert (
        answer("show", item["session_id"][:7])["id"] == answer("show", item["session_id"])["id"] == item["id"]
    )


def test_a_line_is_explained_by_its_commit_across_moves_with_that_hunk_alone(ingested):
    git(ingested, "mv", "cart/pricing.py", "cart/prices.py")
    commit(
        ingested, "Move and comment", {"cart/prices.py": "# Prices.\n" + FIXED.replace(RIGHT, f" {RIGHT}")}
    )
    answer("ingest", ".")
    [item] = answer("history", "cart/prices.py:6:9")["data"]
    assert MESSAGE in item["content"] and f"+{RIGHT}" in item["content"] and "RATE" not in item["content"]
    assert "Price a cart" in answer("history", "cart/prices.py:9")["data"][0]["content"]
    assert "its last is 9" in codemem("history", "cart/prices.py:10").stderr
    answer("forget", item["id"])
    assert "memory lacks that change" in codemem("history", "cart/prices.py:6").stderr


def test_the_session_that_wrote_a_line_gives_the_cause(ingested):
    with Memory() as memory:
        add(
            memory,
            "s",
            [each | {"timestamp": datetime.now().timestamp() - 60} for each in pricing_session()],
            USER,
        )
    [item] = answer("history", "cart/pricing.py:5")["data"]
    assert item["session_id"] == "s" and "Root cause: " in item["content"] and "ceil" not in item["content"]


def test_an_uncommitted_line_is_a_sessions_or_nobodys(ingested):
    write(ingested / "cart/new.py", f"def total(lines, rate):\n{RIGHT}\n")
    with Memory() as memory:
        add(memory, "s", work(path="cart/new.py"), USER)
    assert answer("history", "cart/new.py:2")["data"][0]["session_id"] == "s"
    assert "not committed" in codemem("history", "cart/new.py:1").stderr


def test_relations_are_those_of_todays_files_less_the_excluded(ingested):
    uses = "from cart.pricing import Pricer\n"
    files = {"cart/__init__.py": "", "web/view.py": f"{uses}Pricer().total([], 1)\n", "vault/keys.py": uses}
    files |= {
        "web/tax.py": uses,
        "web/other.py": "import pricing  # cart.pricing\n",
        "tests/test_pricing.py": "",
    }
    commit(ingested, "Add users", files)
    git(ingested, "config", "codemem.exclude", "vault/")
    assert "Changes with: cart/checkout.py (2 of 2 changes)" in codemem("brief", "cart/pricing.py").stdout
    (ingested / "cart/checkout.py").unlink()
    reply = answer("history", "cart/pricing.py")
    assert (reply["changes_with"], reply["tests"]) == ([], ["tests/test_pricing.py"])
    assert reply["imported_by"] == ["web/tax.py", "web/view.py"]
    assert "Imported by: web/view.py\n" in codemem("brief", "cart/pricing.py:Pricer.total").stdout
    for arguments in (["history", "vault/keys.py:1"], ["remember", "Rotate monthly", "--path", "vault/**"]):
        assert "kept out of memory" in codemem(*arguments).stderr


def test_a_rule_that_names_an_excluded_path_is_not_kept(repo, outside):
    git(repo, "config", "codemem.exclude", "vault/")
    answer("ingest", write(outside / "s.jsonl", transcript("s", "Never commit vault/keys.py.", cwd=repo)))
    assert answer("notes") == {"data": []}


@pytest.mark.parametrize(
    "command", [["search", TASK], ["brief"], ["log"], ["notes"], ["status"], ["history", "a.py"]]
)
def test_an_empty_fork_is_told_of_its_upstreams_memory(ingested, command):
    git(ingested, "remote", "rename", "origin", "upstream")
    git(ingested, "remote", "add", "origin", "git@git.example:bob/cart.git")
    assert f"`git config codemem.name {USER}`" in codemem(*command).stderr
    git(ingested, "config", "codemem.name", USER)
    assert "upstream" not in codemem(*command).stderr and answer("status")["episodes"] == 2
