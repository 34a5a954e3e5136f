"""A loopback web site whose pages a test can change."""

import contextlib
import json
import threading
import time
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Reply:
    body: bytes | str = b""
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Seen:
    method: str
    path: str
    headers: Message
    body: bytes
    at: float
    handler: BaseHTTPRequestHandler


class Site:
    """`site["/path"]` takes text, bytes, a Reply, or a function of the request that returns one of those.

    A function that returns None has written to `request.handler` itself. Other paths answer 404.
    """

    def __init__(self, host="127.0.0.1", tls=None):
        self.pages = {}
        self.requests = []
        self.server = _Server((host, 0), _Handler)
        self.server.site = self
        if tls:
            self.server.socket = tls.wrap_socket(self.server.socket, server_side=True)
        self.port = self.server.server_address[1]
        self.origin = f"{'https' if tls else 'http'}://{host}:{self.port}"
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()

    def __setitem__(self, path, page):
        self.pages[path] = page

    def url(self, path="/"):
        return self.origin + path

    def hits(self, path):
        return [request for request in self.requests if request.path == path]

    def posted(self, path):
        return [json.loads(request.body) for request in self.hits(path)]

    def close(self):
        self.server.shutdown()
        self.server.server_close()


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, request, client_address):
        """Clients hang up on purpose in these tests."""


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        site = self.server.site
        body = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        request = Seen(self.command, self.path, self.headers, body, time.monotonic(), self)
        site.requests.append(request)
        page = site.pages.get(self.path, site.pages.get("*", Reply("Not found", 404)))
        reply = page(request) if callable(page) else page
        if reply is None:
            return
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        content = reply.body.encode() if isinstance(reply.body, str) else reply.body
        headers = {"Content-Type": "text/html; charset=utf-8", "Content-Length": len(content)} | reply.headers
        self.send_response(reply.status)
        for name, value in headers.items():
            if value is not None:
                self.send_header(name, str(value))
        self.end_headers()
        with contextlib.suppress(ConnectionError):
            self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_HEAD = answer  # noqa: N815

    def log_message(self, *args):
        pass
