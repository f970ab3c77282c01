"""A progress bar on standard error, drawn only in a terminal or a notebook."""

import sys
import threading
from typing import Any

DELAY_SECONDS = 0.5


class Bar:
    """Shows the task in hand. The engine may call it from any thread."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._drawn: Any = None

    @staticmethod
    def is_seen() -> bool:
        return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())

    def __call__(self, task: str, done: int, total: int | None) -> None:
        from tqdm import tqdm

        with self._lock:
            if self._drawn is None:
                self._drawn = tqdm(desc=task, total=total, leave=False, delay=DELAY_SECONDS, miniters=0, unit="")
            self._drawn.desc, self._drawn.total = task, total
            self._drawn.update(done - self._drawn.n)

    def clear(self) -> None:
        if self._drawn is not None:
            self._drawn.close()
            self._drawn = None
