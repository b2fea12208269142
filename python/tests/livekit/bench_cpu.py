"""The add-on's CPU time for each second of a call.

PYTHONPATH=src:tests/support python tests/livekit/bench_cpu.py [--real-time]
"""

import virtual_time  # isort: skip

import asyncio
import statistics
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

from harness import Line
from livekit.agents.telemetry import set_tracer_provider
from opentelemetry.trace import NoOpTracerProvider

from turnscope_agents import instrument

TURNS = 5
ROUNDS = 3 if "--real-time" in sys.argv else 9
TARGET_PERCENT = 1


class Sink(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"]))
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_):
        pass


async def measure_call(url):
    """The share of a core, in percent, that the whole process takes. LiveKit's own spans count as the add-on's."""
    set_tracer_provider(NoOpTracerProvider())
    line = Line()
    line.instrument = lambda: url and instrument(line.session, url=url)
    started, used = time.monotonic(), time.process_time()
    async with line:
        for _ in range(TURNS):
            await line.ask(wait=4)
    return 100 * (time.process_time() - used) / (time.monotonic() - started)


def main():
    sink = HTTPServer(("127.0.0.1", 0), Sink)
    threading.Thread(target=sink.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{sink.server_port}"
    run = asyncio.run if "--real-time" in sys.argv else virtual_time.run
    virtual_time.run(measure_call(url))
    rounds = [(run(measure_call(None)), run(measure_call(url))) for _ in range(ROUNDS)]
    added = [with_add_on - without for without, with_add_on in rounds]
    print(f"A call without the add-on: {statistics.median(without for without, _ in rounds):.2f}% of a core")
    print(f"Added: {statistics.median(added):.2f}% ({min(added):.2f} to {max(added):.2f} over {ROUNDS} rounds)")
    return statistics.median(added) >= TARGET_PERCENT


if __name__ == "__main__":
    sys.exit(main())
