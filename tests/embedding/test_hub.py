import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from codemem.embedding.hub import DEFAULT_MODEL, find_file, located
from codemem.embedding.onnx import OnnxEmbedder
from codemem.errors import EmbeddingError

FIND = "from codemem.embedding.hub import find_file; print(find_file({!r}, ['int8', 'full']).read_text())"
LATEST, OLDER = "c" * 40, "a" * 40
_, PINNED = located(DEFAULT_MODEL)


class Hub(BaseHTTPRequestHandler):
    """A model hub whose repositories have only the file `full`, which holds its commit."""

    def do_HEAD(self):
        self.server.asked += 1
        *_, revision, name = self.path.split("/")
        self.commit = LATEST if revision == "main" else revision
        self.send_response(200 if name == "full" else 404)
        self.send_header("X-Repo-Commit", self.commit)
        self.send_header(
            *(("ETag", f'"{self.commit}"') if name == "full" else ("X-Error-Code", "EntryNotFound"))
        )
        self.send_header("Content-Length", "40")
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(self.commit.encode())


@pytest.mark.parametrize(("model", "commit"), [("a/b", LATEST), (DEFAULT_MODEL, PINNED)])
def test_the_first_file_that_exists_is_downloaded_and_the_hub_not_asked_again(tmp_path, model, commit):
    with HTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, args=(0.01,)).start()
        env = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        env |= {"HF_HOME": str(tmp_path), "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}"}
        command = [sys.executable, "-c", FIND.format(model)]
        try:
            for needs_hub in (True, False):
                hub.asked = 0
                assert subprocess.check_output(command, env=env, text=True).strip() == commit
                assert bool(hub.asked) == needs_hub
        finally:
            hub.shutdown()


def test_a_pin_holds_when_another_program_has_fetched_a_later_commit(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    cached = tmp_path / f"models--{DEFAULT_MODEL.replace('/', '--')}"
    files = {"refs/main": LATEST} | {f"snapshots/{each}/full": each for each in (LATEST, OLDER, PINNED)}
    for name, text in files.items():
        (cached / name).parent.mkdir(parents=True)
        (cached / name).write_text(text)
    assert find_file(DEFAULT_MODEL, ["full"]).read_text() == PINNED
    assert find_file(f"{DEFAULT_MODEL}@{OLDER}", ["full"]).read_text() == OLDER


def test_only_another_commit_gives_the_vectors_another_name():
    assert OnnxEmbedder().name == OnnxEmbedder(f"{DEFAULT_MODEL}@{PINNED}").name == f"onnx:{DEFAULT_MODEL}"
    assert OnnxEmbedder(f"{DEFAULT_MODEL}@{OLDER}").name.endswith(OLDER)


def test_a_branch_is_no_pin_and_a_folder_has_none():
    with pytest.raises(EmbeddingError, match="'main' is not a commit's full hash"):
        OnnxEmbedder("a/b@main").embed(["text"])
    assert located("./models@2") == ("./models@2", None)
