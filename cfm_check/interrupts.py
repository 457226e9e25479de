"""Hold Ctrl-C off for the few steps that must not stop halfway."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Ignore Ctrl-C here, and for good in any process started here. For steps of milliseconds only."""
    if threading.current_thread() is not threading.main_thread():  # signals reach only the main thread
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
