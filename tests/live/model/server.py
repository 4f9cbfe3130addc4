"""A model that plays a script, and keeps each request so that a test sees what reached it."""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from tests.live.model import anthropic, chat, gemini, responses
from tests.live.model.steps import Script

_APIS = {
    "/messages": anthropic,
    "/responses": responses,
    ":streamGenerateContent": gemini,
    "/chat/completions": chat,
}


class Model(ThreadingHTTPServer):
    def __init__(self, url, scenes):
        super().__init__((urlsplit(url).hostname, urlsplit(url).port), _Handler)
        self.script, self.requests = Script(scenes), []


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        content = self.rfile.read(int(self.headers.get("content-length", 0)))
        path = urlsplit(self.path).path
        if not (api := next((api for end, api in _APIS.items() if path.endswith(end)), None)):
            self.send_error(404)
            return
        self.server.requests.append(body := json.loads(content))
        self.server.script.notice(body)
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for event in api.events(body, self.server.script):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass
