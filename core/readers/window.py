"""Part of a text as a file for pandas to read, with a count of what has passed."""

from collections.abc import Iterator

import numpy as np

from enose.core.lines import WHITESPACE
from enose.core.readers.text import Text


def _is_plain(text: bytes) -> bool:
    """No comment or quote, and no true or false, which pandas may take for numbers."""
    if b"#" in text or b'"' in text or text.startswith(b"/") or (b"/" in text and b"\n/" in text):
        return False
    lowered = text.lower() if any(letter in text for letter in b"uUlL") else b""
    return b"true" not in lowered and b"false" not in lowered


class Window:
    """Raises `ValueError` at what only a judged block can deal with."""

    def __init__(self, data: Text, start: int, end: int, delimiter: str) -> None:
        self._data, self._at, self._end, self._delimiter = data, start, end, delimiter
        self.lines = self.cells = 0

    def read(self, size: int) -> bytes:
        """Whole lines, unless one is longer than `size`."""
        stop = min(self._at + size, self._end)
        text = self._data[self._at : self._data.rfind(b"\n", self._at, stop) + 1 or stop]
        self._at += len(text)
        if not _is_plain(text):
            raise ValueError("not a plain table")
        codes = np.frombuffer(text, np.uint8)
        self.lines += (lines := int(np.count_nonzero(codes == ord("\n"))))
        if self._delimiter == WHITESPACE:
            is_gap = codes <= ord(" ")
            self.cells += int(np.count_nonzero(is_gap[1:] > is_gap[:-1]))
        else:
            self.cells += lines + int(np.count_nonzero(codes == ord(self._delimiter)))
        return text

    def __iter__(self) -> Iterator[bytes]:
        """pandas takes only an iterable for a file."""
        return iter(lambda: self.read(2**18), b"")
