"""OpenAI's SDK, and those generated like it, retry a request without telling Pipecat. They do log it."""

import logging
import time
from collections.abc import Callable
from contextvars import ContextVar

from ..guard import never_raises

_LOGGERS = ("openai._base_client", "anthropic._base_client", "groq._base_client")

_listener: ContextVar[Callable[[float, float], None] | None] = ContextVar("turnscope_retries", default=None)


def report_retries(listener: Callable[[float, float], None]) -> None:
    """Tells `listener` the time and the delay of each retry in this task, and in the tasks that it starts."""
    _listener.set(listener)
    for logger in map(logging.getLogger, _LOGGERS):
        if any(isinstance(each, _RetryFilter) for each in logger.filters):
            continue
        logger.addFilter(_RetryFilter(logger.getEffectiveLevel()))
        if not logger.isEnabledFor(logging.INFO):
            logger.setLevel(logging.INFO)


class _RetryFilter(logging.Filter):
    """Lets through only what the agent would have logged anyway."""

    def __init__(self, level: int) -> None:
        super().__init__()
        self._level = level

    def filter(self, record: logging.LogRecord) -> bool:
        _report(record)
        return record.levelno >= self._level


@never_raises
def _report(record: logging.LogRecord) -> None:
    listener = _listener.get()
    if listener and str(record.msg).startswith("Retrying request") and isinstance(record.args, tuple):
        listener(time.time(), next((each for each in record.args if isinstance(each, float)), 0))
