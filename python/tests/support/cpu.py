"""The add-on's CPU time: the whole process's, for calls in real time, with and without it in turn."""

import asyncio
import statistics
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import virtual_time

# With fewer, the machine's own noise is greater than the difference.
CALLS = 6
ROUNDS = 5
TARGET_PERCENT = 1


class Sink(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"]))
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_):
        pass


async def measure(place_call, url):
    """The share of a core for each call, in percent."""
    started, used = time.monotonic(), time.process_time()
    await asyncio.gather(*(place_call(url) for _ in range(CALLS)))
    return 100 * (time.process_time() - used) / (time.monotonic() - started) / CALLS


def compare(framework, place_call):
    """Prints the figures, and returns whether the target was missed. `place_call(None)` is without the add-on."""
    sink = HTTPServer(("127.0.0.1", 0), Sink)
    threading.Thread(target=sink.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{sink.server_port}"
    # Imports on first use are no part of a call.
    virtual_time.run(place_call(url))
    rounds = [[asyncio.run(measure(place_call, each)) for each in (None, url)] for _ in range(ROUNDS)]
    added = [with_add_on - without for without, with_add_on in rounds]
    print(f"{framework}: a call takes {statistics.median(without for without, _ in rounds):.2f}% of a core")
    print(f"The add-on adds {statistics.median(added):.2f}% ({min(added):.2f} to {max(added):.2f} in {ROUNDS} rounds)")
    return statistics.median(added) >= TARGET_PERCENT
