"""Holding Ctrl-C and SIGTERM back until a step is whole."""

import signal
import threading
from typing import Any

USUAL: dict[int, Any] = {
    signal.SIGINT: signal.default_int_handler,
    signal.SIGTERM: signal.SIG_DFL,
}


class Signals:
    """Inside a `with`, the first signal is only noted. A second acts at once.

    SIGTERM asks the whole program to end, so it still does, on leaving.
    """

    def __init__(self) -> None:
        self.received: list[int] = []

    def __enter__(self) -> None:
        if threading.current_thread() is threading.main_thread():
            for number, handler in USUAL.items():
                if signal.getsignal(number) is handler:  # a program's own one stays
                    signal.signal(number, self._note)

    def __exit__(self, kind: type | None, *_: object) -> None:
        for number, handler in USUAL.items():
            if signal.getsignal(number) == self._note:
                signal.signal(number, handler)
        if signal.SIGTERM in self.received and kind is None:
            raise SystemExit(128 + signal.SIGTERM)

    def _note(self, number: int, _: object) -> None:
        self.received.append(number)
        if len(self.received) > 1:
            raise KeyboardInterrupt
