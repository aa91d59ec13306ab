"""Where a long call's line of progress goes."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable
from typing import Any

from ._errors import ArgumentError

_display: Any = None


def _show_in_notebook(line: str) -> None:
    """Standard error would leave a coloured box behind."""
    from IPython.display import display

    global _display
    shown = {"text/plain": line} if line else {}
    if _display is None:
        _display = display(shown, raw=True, display_id=True)
    else:
        _display.update(shown, raw=True)
    if not line:
        _display = None


def _write(line: str) -> None:
    print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)


def _show(line: str) -> None:
    # The lines of several threads would overwrite each other.
    if threading.current_thread() is not threading.main_thread():
        return
    shell = "IPython" in sys.modules and sys.modules["IPython"].get_ipython()
    if hasattr(shell, "kernel"):
        _show_in_notebook(line)
    elif sys.stderr is not None and sys.stderr.isatty():
        _write(line)


def watcher(progress: object) -> Callable[[str], object] | None:
    """What the keyword `progress` asks for."""
    if progress is None or progress is True:
        return _show
    if progress is False:
        return None
    if not callable(progress):
        raise ArgumentError(
            f"progress: give True, False or a function, and not {type(progress).__name__}"
        )
    return progress
