"""A web server on loopback that holds made-up objects, and keeps a log of what it sent.

    python object_server.py COMMAND...    runs the command with the server's URL in SERVER_URL

A path is /OPTIONS/SIZE/NAME. The options, joined by commas, say how the server behaves:
delayN (milliseconds), refuseN (the first N tries get 503), chunked and unsized.
"""

import collections
import http.server
import os
import re
import ssl
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

STORED = {"ETag": '"0"', "Last-Modified": "Thu, 01 Jan 2026 00:00:00 GMT", "Accept-Ranges": "bytes"}


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def reply(self, status, headers, body=b""):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def do_POST(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.reply(200, {"Content-Type": "application/json"}, b'{"ok": true}')

    def do_GET(self):
        path = self.path.partition("?")[0]
        if path.startswith("/moved/"):
            return self.reply(302, {"Location": path[len("/moved") :] + "?Signature=SECRET"})
        found = re.fullmatch(r"/([\w,]+)/(\d+)/.+", path)
        if not found:
            return self.do_POST()
        options = dict(re.findall(r"([a-z]+)(\d*)", found[1]))
        time.sleep(int(options.get("delay", 0)) / 1000)
        self.server.tries[path] += 1
        if self.server.tries[path] <= int(options.get("refuse", 0)):
            return self.reply(503, {"Content-Type": "application/xml"}, b"<Code>SlowDown</Code>")
        self.send_object(path, int(found[2]), options)

    do_HEAD = do_GET

    def send_object(self, path, size, options):
        status, headers, first, end = 200, dict(STORED), 0, size
        wanted = re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", ""))
        if wanted:
            status, first, end = 206, int(wanted[1]), min(int(wanted[2] or size) + 1, size)
            headers["Content-Range"] = f"bytes {first}-{end - 1}/{size}"
        body = bytes(end - first)
        if self.command == "GET":
            self.server.log.append((path, first, len(body)))
        if "chunked" in options:
            headers.update({"Content-Length": None, "Transfer-Encoding": "chunked"})
            parts = (body[:1000], body[1000:], b"")
            body = b"".join(b"%x\r\n%s\r\n" % (len(part), part) for part in parts)
        elif "unsized" in options:
            headers.update({"Content-Length": None, "Connection": "close"})
        self.reply(status, headers, body)


class Server(http.server.ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, *_):
        """Clients close their connections when they like."""


def make_certificate(folder):
    """Gives a file with a key and a certificate for 127.0.0.1."""
    path = f"{folder}/server.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2"
    names = ["-subj", "/CN=127.0.0.1", "-addext", "subjectAltName=IP:127.0.0.1"]
    files = ["-keyout", path, "-out", path]
    subprocess.run([*command.split(), *names, *files], check=True, capture_output=True)
    return path


@contextmanager
def serving(certificate=None):
    with Server(("127.0.0.1", 0), Handler) as server:
        server.log, server.tries = [], collections.Counter()
        server.url = f"http{'s' * bool(certificate)}://127.0.0.1:{server.server_port}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


if __name__ == "__main__":
    with serving() as running:
        sys.exit(subprocess.call(sys.argv[1:], env={**os.environ, "SERVER_URL": running.url}))
