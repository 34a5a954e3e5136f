"""A limit on the whole of a blocking call. Libraries' own timeouts start again with each byte."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from lookout.model.alert import Refusal
from lookout.text import span

SECONDS = 30.0

T = TypeVar("T")


def within_deadline(work: Callable[[], T]) -> T:
    """The work's result, or TimeoutError. Work that is left behind does not keep the process alive."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:  # noqa: BLE001 - raised again in the caller's thread
            outcome.set_exception(error)

    threading.Thread(target=run, name="lookout-delivery", daemon=True).start()
    return outcome.result(SECONDS)


def too_slow() -> Refusal:
    return Refusal(f"did not finish within {span(SECONDS)}")
