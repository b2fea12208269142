"""Keeps the add-on's own faults out of the call."""

import logging
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec

logger = logging.getLogger("turnscope_agents")

P = ParamSpec("P")


def never_raises(handler: Callable[P, None]) -> Callable[P, None]:
    """For whatever a framework calls. Only the first fault is logged, since a handler may run for every frame."""
    has_logged = False

    @wraps(handler)
    def guarded(*args: P.args, **kwargs: P.kwargs) -> None:
        nonlocal has_logged
        try:
            handler(*args, **kwargs)
        except Exception:
            if not has_logged:
                logger.exception("Turnscope's add-on failed, so this turn's figures may be incomplete.")
            has_logged = True

    return guarded
