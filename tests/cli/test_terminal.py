import pytest
from click.testing import CliRunner

from codemem.cli import main
from codemem.model.episodes import FileChange, Hunk, Version
from codemem.model.records import Commit, History
from tests.forgeries import FORGERY, LINES, is_inert


@pytest.mark.parametrize("name", [FORGERY, *LINES])
def test_stored_text_forges_nothing_in_plain_output(memory, tmp_path, monkeypatch, name):
    monkeypatch.setenv("CODEMEM_EMBEDDER", "none")
    monkeypatch.chdir(tmp_path)
    hunk = Hunk(1, 1, ("-a", f"+{name}"), name)
    changes = tuple(FileChange(path, (hunk,)) for path in ("cart.py", f"{name}.py", "my docs/[id].py"))
    list(
        memory.ingest(
            user_id="ann", histories=[History(name, [Commit(f"Round totals {name}", changes, Version())])]
        )
    )
    output = CliRunner().invoke(main, ["history", "cart.py", "--user", "ann"]).output
    assert "\n  my docs/[id].py (1 time)" in output
    assert is_inert("\n".join(line.strip() for line in output.splitlines()))
