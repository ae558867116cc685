"""The progress callback: what it shows, and how Ctrl-C gets through it."""

import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from types import FrameType

from . import _c

# A function of the stage, the steps done and their total; a line on standard error, or none; or
# None for a line if that is a terminal or a notebook.
Progress = Callable[[str, int, int], object] | bool | None

_FIRST_DELAY, _INTERVAL = 0.5, 0.1  # seconds
_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGALRM)


class _Line:
    def __init__(self, delay: float) -> None:
        self._due, self._width = time.monotonic() + delay, 0

    def __call__(self, stage: str, done: int, total: int) -> None:
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + _INTERVAL
            text = f"{stage} {100 * done // total}%" if total > 0 else stage
            self._width = max(self._width, len(text))
            print(f"\r{text:{self._width}}", end="", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._width:
            print(f"\r{'':{self._width}}\r", end="", file=sys.stderr, flush=True)


def _display(progress: Progress) -> Callable[[str, int, int], object] | None:
    if callable(progress):
        return progress
    if progress is not None:
        return _Line(0) if progress else None
    notebook = type(sys.stderr).__module__.startswith("ipykernel")
    terminal = getattr(sys.stderr, "isatty", bool)()
    return _Line(_FIRST_DELAY) if notebook or terminal else None


@contextmanager
def watching(progress: Progress) -> Iterator[object]:
    """Gives a vxc_progress. An exception in it cancels the call, and is raised afterwards."""
    show = _display(progress)
    raised: list[BaseException] = []

    def callback(user: int, stage: bytes, done: int, total: int) -> int:
        try:
            if show and not raised:
                show(stage.decode(), done, total)
        except BaseException as error:
            raised.append(error)
        return len(raised)

    # Python runs handlers as the callback is entered, before its `try`, and ctypes would drop
    # their exceptions.
    def defer(handler: Callable[..., object], number: int, frame: FrameType | None) -> None:
        try:
            handler(number, frame)
        except BaseException as error:
            raised.append(error)

    main = threading.current_thread() is threading.main_thread()
    handlers = {n: h for n in _SIGNALS if main and callable(h := signal.getsignal(n))}
    try:
        for number, handler in handlers.items():
            signal.signal(number, partial(defer, handler))
        yield _c.Callback(callback) if show or handlers else _c.Callback()
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if isinstance(show, _Line):
            show.clear()
    if raised:
        del raised[1:]
        raise raised.pop()
