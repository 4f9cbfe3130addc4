"""An OpenAI-compatible endpoint on loopback, whose next replies a test can script."""

import json
import threading
import zlib
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

DIMENSIONS = 64
HANG, DRIP = "hang", "drip"


def word_counts(text, dimensions=DIMENSIONS):
    vector = [0.0] * dimensions
    for word in text.lower().split():
        vector[zlib.crc32(word.encode()) % dimensions] += 1
    return vector


class Endpoint(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script = []  # `HANG`, `DRIP` or (status, body, headers), used up before any real answer.
        self.dimensions = DIMENSIONS
        self.refuses = lambda texts: False
        self.requests = []
        self.closing = threading.Event()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append({**request, "path": self.path, "key": self.headers["Authorization"]})
        step = self.server.script.pop(0) if self.server.script else _answer(request["input"], self.server)
        if step == HANG:
            self.server.closing.wait()
            return
        if step == DRIP:
            self._drip()
            return
        status, body, headers = step
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def _drip(self):
        self.send_response(200)
        self.end_headers()
        with suppress(OSError):
            while not self.server.closing.wait(0.01):
                self.wfile.write(b" ")

    def log_message(self, *_):
        pass


def _answer(texts, endpoint):
    if endpoint.refuses(texts) or not all(text.strip() for text in texts):
        return 400, "bad input", {}
    rows = [{"index": n, "embedding": word_counts(text, endpoint.dimensions)} for n, text in enumerate(texts)]
    return 200, json.dumps({"data": rows[::-1]}), {}


@contextmanager
def running_endpoint():
    with Endpoint() as endpoint:
        threading.Thread(target=endpoint.serve_forever, args=(0.01,)).start()
        try:
            yield endpoint
        finally:
            endpoint.closing.set()
            endpoint.shutdown()
