"""Trying a call again after a failure that may pass."""

import math
import time
from collections.abc import Callable
from functools import cache, partial
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from stamina.instrumentation import RetryDetails, RetryHook

Value = TypeVar("Value")


class Transient(Exception):
    """A failure that another try may not meet. `retry_after` takes the place of the usual pause."""

    def __init__(self, cause: str, retry_after: float | None = None) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


def retried(
    call: Callable[[], Value],
    *,
    retries: int,
    first_pause: float,
    longest_pause: float,
    jitter: float = 0.0,
    deadline: float = math.inf,
) -> Value:
    """Each pause is twice the one before.

    Raises the last `Transient` when the retries are used up, or the next would begin after the `deadline`,
    which is a `time.monotonic()`.
    """
    try:
        return call()
    except Transient as error:
        first_failure = error
    import stamina  # Only now, so that a hook whose server answers does not wait for the import.

    def pause(error: BaseException) -> bool | float:
        """To stamina, True means the usual pause and False means no retry."""
        if not isinstance(error, Transient):
            return False
        usual = min(first_pause * 2 ** (attempt.num - 1), longest_pause)
        is_in_time = time.monotonic() + (error.retry_after or usual) < deadline
        return is_in_time and (error.retry_after is None or error.retry_after)

    _keep_from_hooks()
    for attempt in stamina.retry_context(
        on=pause,
        attempts=retries + 1,
        timeout=None,
        wait_initial=first_pause,
        wait_max=longest_pause,
        wait_jitter=jitter,
    ):
        with attempt:
            if attempt.num == 1:
                raise first_failure
            value = call()
    return value


@cache
def _keep_from_hooks() -> None:
    """stamina's hooks log every retry. They are global, so a program that embeds codemem keeps its own."""
    from stamina.instrumentation import get_on_retry_hooks, set_on_retry_hooks

    set_on_retry_hooks([partial(_unless_ours, hook) for hook in get_on_retry_hooks()])


def _unless_ours(hook: "RetryHook", details: "RetryDetails") -> Any:
    return None if isinstance(details.caused_by, Transient) else hook(details)
