"""An event loop that skips its waits, so that a call takes no time and gives the same figures on a busy machine.

Import it before a framework, which may keep a reference to `time.time`.
"""

import asyncio
import selectors
import time

EPOCH = 1_800_000_000
_elapsed = None


def _replace(name, read):
    real = getattr(time, name)
    setattr(time, name, lambda: real() if _elapsed is None else read())


_replace("time", lambda: EPOCH + _elapsed)
_replace("time_ns", lambda: EPOCH * 10**9 + round(_elapsed * 1e9))
_replace("monotonic", lambda: _elapsed)
_replace("perf_counter", lambda: _elapsed)
_replace("monotonic_ns", lambda: round(_elapsed * 1e9))


def block(seconds):
    """As synchronous work on the loop would."""
    global _elapsed
    _elapsed += seconds


class _Selector(selectors.DefaultSelector):
    def select(self, timeout=None):
        assert timeout is not None and _elapsed < 3600, "The call hangs."
        block(timeout + 1e-6)
        return super().select(0)


class _Loop(asyncio.SelectorEventLoop):
    def run_in_executor(self, executor, function, *args):
        async def call():
            return function(*args)

        return self.create_task(call())


def run(coroutine):
    global _elapsed
    _elapsed = 1.0
    try:
        with asyncio.Runner(loop_factory=lambda: _Loop(_Selector())) as runner:
            return runner.run(coroutine)
    finally:
        _elapsed = None
