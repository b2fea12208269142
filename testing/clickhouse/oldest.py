"""The oldest supported engine, which cannot listen by itself, behind a small HTTP front: oldest.py PACKAGE PORT DATA"""

import importlib
import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

package, port, data = sys.argv[1:]
# The package around the engine would need pandas and pyarrow.
sys.path.insert(0, package)
chdb = importlib.import_module("_chdb")
NOT_SETTINGS = {"query", "query_id", "database", "wait_end_of_query"}


def run(parameters: dict[str, str], body: str) -> bytes:
    settings = ", ".join(f"{name} = '{value}'" for name, value in parameters.items() if name not in NOT_SETTINGS)
    connection = chdb.connect(data)
    try:
        connection.query(f"USE `{parameters.get('database', 'default')}`")
        if settings:
            connection.query(f"SET {settings}")
        return bytes(connection.query(f"{parameters.get('query', '')}\n{body}", "TabSeparated").bytes())
    finally:
        connection.close()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def read_body(self) -> bytes:
        if "content-length" in self.headers:
            return self.rfile.read(int(self.headers["content-length"]))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size + 2)[:size])
        self.rfile.readline()
        return b"".join(chunks)

    def do_POST(self) -> None:
        try:
            status, reply = 200, run(dict(parse_qsl(urlsplit(self.path).query)), self.read_body().decode())
        except RuntimeError as error:
            status, reply = 500, str(error).encode()
        self.send_response_only(status)
        self.send_header("content-length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)


# The engine stops with its last connection.
first = chdb.connect(data)
ThreadingHTTPServer.request_queue_size = 128
threading.Thread(target=ThreadingHTTPServer(("127.0.0.1", int(port)), Handler).serve_forever).start()
# The parent holds the other end, so the engine does not outlive it.
os.read(3, 1)
os._exit(0)
