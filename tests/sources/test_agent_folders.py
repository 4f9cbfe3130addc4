import os
from pathlib import Path

from codemem.sources.agent_folders import transcripts_for
from tests.sessions import claude_code, codex_middle, gemini_cli, write


def leave_sessions(root, name):
    claude, codex = Path(os.environ["CLAUDE_CONFIG_DIR"]), Path(os.environ["CODEX_HOME"])
    gemini = Path.home() / ".gemini/tmp" / name
    return [
        write(claude / f"projects/{name}/s1.jsonl", claude_code(str(root))),
        write(claude / f"projects/{name}/s1/subagents/agent-a.jsonl", claude_code(str(root / "cart"))),
        write(codex / f"sessions/2026/01/02/rollout-{name}.jsonl", codex_middle(str(root))),
        write(codex / f"archived_sessions/rollout-{name}.jsonl", codex_middle(str(root))),
        write(gemini / "chats/session-1.jsonl", gemini_cli(str(root))),
        write(root / ".aider.chat.history.md", []),
    ]


def test_only_this_repository_s_transcripts_are_found(tmp_path):
    ours = leave_sessions(tmp_path / "shop", "a")
    leave_sessions(tmp_path / "shop-two", "b")
    ours[0].with_name("broken.jsonl").write_bytes(b"\x1f\x8bnot really gzip")
    assert sorted(transcripts_for([tmp_path / "shop"])) == sorted(ours)


def test_another_clone_is_found_by_asking(tmp_path):
    clone = tmp_path / "clone"
    theirs = leave_sessions(clone, "a")
    (theirs[4].parent.parent / ".project_root").write_text(str(clone))
    found = transcripts_for([tmp_path / "shop"], lambda folder: folder.is_relative_to(clone))
    assert list(found) == theirs[:5]


def test_no_agent_folders_give_nothing(tmp_path):
    assert list(transcripts_for([tmp_path])) == []
