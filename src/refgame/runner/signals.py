"""How a run shows its progress, and how it ends early."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from refgame.core.errors import RunStoppedError
from refgame.core.progress import Progress
from refgame.reporting.progress import ProgressBar
from refgame.runner.options import Given
from refgame.store.folder import CONFIG, RunFolder

INTERRUPTED = "Interrupted."

_STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
_SECONDS_TO_WIND_DOWN = 5


def progress_display(options: Given) -> Progress:
    return ProgressBar() if options.get("progress") else Progress()


@contextmanager
def interruptible() -> Iterator[None]:
    """SIGTERM and SIGHUP act as Ctrl-C, and a second signal does not cut short what the first set going.

    A signal that is ignored, as under `nohup`, or that the program handles itself is left alone.
    """
    ignored_until = 0.0

    def interrupt(*_: object) -> None:
        nonlocal ignored_until
        if (now := time.monotonic()) >= ignored_until:
            ignored_until = now + _SECONDS_TO_WIND_DOWN
            raise KeyboardInterrupt

    numbers = _STOP_SIGNALS if threading.current_thread() is threading.main_thread() else []
    defaults = signal.SIG_DFL, signal.default_int_handler
    before = {number: handler for number in numbers if (handler := signal.getsignal(number)) in defaults}
    try:
        for number in before:
            signal.signal(number, interrupt)
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextmanager
def resumable(folder: RunFolder) -> Iterator[None]:
    try:
        with interruptible():
            yield
    except KeyboardInterrupt:
        if not (folder.path / CONFIG).exists():  # an estimate's scratch folder, which cannot be resumed
            raise
        raise RunStoppedError(INTERRUPTED, folder.path) from None
    except OSError as error:
        raise RunStoppedError(f"Cannot write the run ({error.strerror}).", folder.path) from None
