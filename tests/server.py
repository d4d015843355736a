"""A file server on loopback that misbehaves on request."""

import threading
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from superseg.pipeline.io.files import value_hash

SECRET = "s3cr3t"


class Server(ThreadingHTTPServer):
    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.socket = tls.wrap_socket(self.socket, server_side=True) if tls else self.socket
        self.files, self.requests = {}, []
        self.faults = defaultdict(list)  # by file, what its next requests meet
        self.stalled, self.closing = threading.Event(), threading.Event()
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}/{SECRET}"
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        pass  # A killed client resets its connections.


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, name = self.server, self.path.removeprefix(f"/{SECRET}/")
        fault = server.faults[name].pop(0) if server.faults[name] else None
        if name not in server.files or fault in (404, 503):
            server.requests.append((name, 0))
            self.send_error(fault or 404)
            return
        data = b"<html>Log in</html>" if fault in ("html", "untyped html") else server.files[name]
        tag, start = f'"{value_hash(data.hex())}"', int(self.headers.get("Range", "bytes=0-")[6:-1])
        start *= self.headers.get("If-Range", tag) == tag and fault != "no ranges"
        server.requests.append((name, start))
        self.send_response(416 if start == len(data) else 206 if start else 200)
        self.send_header("ETag", tag)
        self.send_header("Content-Type", "text/html" if fault == "html" else "application/octet-stream")
        self.send_header("Content-Range", f"bytes {start}-{len(data) - 1}/{len(data)}")
        if fault != "cut silently":
            self.send_header("Content-Length", str(len(data) - start))
        self.end_headers()
        self.wfile.write(data[start : (start + len(data)) // 2 if fault in ("cut", "cut silently", "stall") else None])
        if fault == "stall":
            server.stalled.set()
            server.closing.wait()

    def log_message(self, *_):
        pass
