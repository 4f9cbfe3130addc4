"""A reverse proxy on loopback, which gives each request to the next of its servers."""

import http.client
import threading
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import cycle


@contextmanager
def proxying(ports, keeps_host):
    """Its address, and the ports that have served a page. Without `keeps_host`, Host names the server."""
    turns, served = cycle(ports), []

    class Handler(BaseHTTPRequestHandler):
        def forward(self):
            is_page = self.path.startswith("/ui") and "/static/" not in self.path
            served.extend([next(turns)] * is_page)
            headers = {name: value for name, value in self.headers.items() if keeps_host or name != "Host"}
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            port = served[-1] if is_page else ports[0]
            with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as server:
                server.request(self.command, self.path, body, headers)
                reply = server.getresponse()
                self.send_response_only(reply.status)
                for header in reply.getheaders():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(reply.read())

        do_GET = do_POST = forward

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{proxy.server_port}", served
        finally:
            proxy.shutdown()
