import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

FIND = "from codemem.embedding.hub import find_file; print(find_file('a/b', ['int8', 'full']).read_text())"


class Hub(BaseHTTPRequestHandler):
    """A model hub whose one repository has only the file `full`."""

    def do_HEAD(self):
        self.server.asked += 1
        exists = self.path.endswith("/full")
        self.send_response(200 if exists else 404)
        self.send_header("X-Repo-Commit", "c" * 40)
        self.send_header(*(("ETag", '"e"') if exists else ("X-Error-Code", "EntryNotFound")))
        self.send_header("Content-Length", "7")
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(b"weights")


def test_the_first_file_that_exists_is_downloaded_and_the_hub_not_asked_again(tmp_path):
    with HTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, args=(0.01,)).start()
        env = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        env |= {"HF_HOME": str(tmp_path), "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}"}
        try:
            for needs_hub in (True, False):
                hub.asked = 0
                assert subprocess.check_output([sys.executable, "-c", FIND], env=env) == b"weights\n"
                assert bool(hub.asked) == needs_hub
        finally:
            hub.shutdown()
