"""Appends to files from a thread of its own, so that a slow card holds up no step."""

from __future__ import annotations

import threading
import time
from collections import deque

from hw.support.files import GrowingFile

BATCH_S = 1.0


class WriteBehind:
    """What is added reaches its file within BATCH_S, and `journal` the disk within `sync_every_s`, if the card allows.

    No other file is ever ahead of the journal.
    """

    def __init__(self, journal: GrowingFile, sync_every_s: float) -> None:
        self._journal, self._sync_every_s = journal, sync_every_s
        self._waiting: deque[tuple[GrowingFile, str]] = deque()
        self._error: OSError | None = None
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._keep_writing, daemon=True)
        self._thread.start()

    def append(self, file: GrowingFile, text: str) -> None:
        """Raises what went wrong with an earlier text, such as a full disk."""
        if self._error:
            raise self._error
        self._waiting.append((file, text))

    def close(self) -> None:
        """Waits until all is written."""
        self._closing.set()
        self._thread.join()
        if self._error:
            raise self._error

    def _keep_writing(self) -> None:
        synced_at, closing = time.monotonic(), False
        try:
            while not closing:
                closing = self._closing.wait(BATCH_S)
                self._write_batch()
                if time.monotonic() - synced_at > self._sync_every_s - BATCH_S:
                    self._journal.sync()
                    synced_at = time.monotonic()
        except OSError as error:
            self._error = error

    def _write_batch(self) -> None:
        texts: dict[GrowingFile, list[str]] = {self._journal: []}
        for _ in range(len(self._waiting)):
            file, text = self._waiting.popleft()
            texts.setdefault(file, []).append(text)
        self._journal.append("".join(texts.pop(self._journal)))
        for file, lines in texts.items():
            file.append("".join(lines))
