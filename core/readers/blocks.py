"""Reading a table's body fast: lines of the usual shape go straight to pandas, and the rest are judged."""

import itertools
import math
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from enose.core.arrays import Array, Ints, Mask
from enose.core.lines import WHITESPACE, Skip
from enose.core.readers.account import quoted
from enose.core.readers.layout import Layout
from enose.core.readers.line_counts import Lines
from enose.core.readers.log import Source
from enose.core.readers.row_parser import RowParser, Table
from enose.core.readers.shapes import Shape
from enose.core.readers.text import Text, with_plain_line_ends

BLOCK_BYTES = 2**22
BLOCKS_IN_A_CLEAN_SPAN = 8
THREADS = 4
MAX_LINES_IN_A_CELL = 8


@dataclass
class Block:
    """The rows of some whole lines, and the lines that are not rows."""

    columns: list[Array]
    lines: int
    blanks: Ints
    others: list[tuple[int, int, str, str]] = field(default_factory=list)
    """Each line's number, the rows above it, its text and the reason."""
    unreadable: list[tuple[int, str]] = field(default_factory=list)


class Sifted(NamedTuple):
    """As much of a block as can be read without knowing the blocks before it."""

    lines: Lines
    is_blank: Mask
    is_odd: Mask
    kept: Ints
    """The line of each row."""
    table: Table | None
    others: list[tuple[int, int, str, str]]
    unreadable: list[tuple[int, str]]


@contextmanager
def _threads() -> Iterator[ThreadPoolExecutor]:
    pool = ThreadPoolExecutor(min(THREADS, os.cpu_count() or 1))
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def _spans(data: Text, start: int, end: int, least_bytes: int) -> list[tuple[int, int]]:
    """Of whole lines."""
    edges = [start]
    while edges[-1] < end:
        edges.append(data.find(b"\n", min(edges[-1] + least_bytes, end - 1), end) + 1 or end)
    return list(itertools.pairwise(edges))


class BlockReader:
    def __init__(self, layout: Layout, shape: Shape, source: Source) -> None:
        self.layout, self.source = layout, source
        self.parser = RowParser(layout, shape, source)
        self.usual_cells = len(shape.rows[0])
        sample = Lines("\n".join([*shape.lines, ""]).encode())
        self.most_letters = int(
            np.sort(sample.count(sample.codes >= ord("A")))[len(shape.lines) * 9 // 10 - 1]
        )
        self.most_letters += 40 * layout.kinds.count("text")

    def blocks(self, data: Text, start: int, end: int) -> Iterator[Block]:
        """Until a block proves otherwise, a large table is taken to be clean. It is parsed in threads."""
        if end - start <= BLOCK_BYTES:
            if start < end:
                yield self._finished(self._sifted(data[start:end]))
            return
        if self.parser.expects_only_numbers:
            # Long spans let pandas reuse its buffers. Equal ones keep the threads equally busy.
            count = THREADS * math.ceil((end - start) / (THREADS * BLOCKS_IN_A_CLEAN_SPAN * BLOCK_BYTES))
            spans = _spans(data, start, end, math.ceil((end - start) / count))
            with _threads() as pool:
                tables = pool.map(lambda span: self.parser.clean_table(data, *span), spans)
                for (_, stop), table in zip(spans, tables, strict=True):
                    if table is None:
                        break
                    yield Block(self.parser.columns(table)[0], len(table[0]), np.empty(0, int))
                    start = stop
        with _threads() as pool:
            sifted = pool.map(
                lambda span: self._sifted(data[slice(*span)]), _spans(data, start, end, BLOCK_BYTES)
            )
            yield from map(self._finished, sifted)

    def _sifted(self, text: bytes) -> Sifted:
        text = with_plain_line_ends(text)
        lines = Lines(text if text.endswith(b"\n") else text + b"\n")
        if b'"' in text:
            lines = self._with_cells_unbroken(lines)
        is_odd = self._is_odd(lines)
        is_blank = is_odd & (lines.count(lines.codes > ord(" ")) == 0) if is_odd.any() else is_odd.copy()
        return self._parse(lines, is_blank, is_odd & ~is_blank)

    def _finished(self, sifted: Sifted) -> Block:
        columns, is_text = self.parser.columns(sifted.table)
        if is_text.any():  # garbled in a way that counting characters cannot show
            sifted.is_odd[sifted.kept[is_text]] = True
            sifted = self._parse(sifted.lines, sifted.is_blank, sifted.is_odd)
            columns = self.parser.columns(sifted.table)[0]
        blanks = np.flatnonzero(sifted.is_blank)
        return Block(columns, len(sifted.is_blank), blanks, sifted.others, sifted.unreadable)

    def _is_odd(self, lines: Lines) -> Mask:
        codes, delimiter = lines.codes, self.layout.delimiter
        is_odd = lines.count(codes >= ord("A")) > self.most_letters
        is_odd |= lines.count(codes - np.uint8(ord("0")) < 10) < self.layout.kinds.count("number") / 2
        is_odd |= (codes[lines.starts] == ord("#")) | (codes[lines.starts] == ord("/"))
        if delimiter == WHITESPACE:
            is_gap = codes <= ord(" ")
            cells = lines.count(~is_gap & np.r_[True, is_gap[:-1]])
            is_odd |= lines.count(codes == ord('"')) > 0
            return np.asarray(is_odd | (cells != self.usual_cells))
        is_delimiter = codes == ord(delimiter)
        if b'"' in lines.text:
            is_quote = codes == ord('"')
            is_open = lines.count(is_quote) % 2 == 1
            # Only quotes that stand round a whole cell are sure to be read alike here and by pandas.
            is_edge = is_delimiter | is_quote | (codes == ord("\n"))
            is_quote[lines.ends[is_open]] = True
            is_inside = np.logical_xor.accumulate(is_quote)
            is_stray = is_quote & ~np.where(is_inside, np.roll(is_edge, 1), np.roll(is_edge, -1))
            is_odd |= is_open | (lines.count(is_stray) > 0)
            is_delimiter &= ~is_inside
        return np.asarray(is_odd | (lines.count(is_delimiter) != self.usual_cells - 1))

    def _with_cells_unbroken(self, lines: Lines) -> Lines:
        """A quoted cell may hold line breaks."""
        joined = bytearray(lines.text)
        open_lines = np.flatnonzero(lines.count(lines.codes == ord('"')) % 2).tolist()
        for first, last in itertools.pairwise(open_lines):
            if last - first > MAX_LINES_IN_A_CELL:
                continue
            parts = [lines.line(index) for index in range(first, last + 1)]
            is_whole = not isinstance(self.layout.judge(" ".join(parts)), str)
            if is_whole and not any(self._is_row_without_quotes(part) for part in parts[1:]):
                for end in lines.ends[first:last]:
                    joined[end] = ord(" ")
        return Lines(bytes(joined)) if open_lines else lines

    def _is_row_without_quotes(self, line: str) -> bool:
        verdict = self.layout.judge(line.replace('"', ""))
        return not isinstance(verdict, str) and not verdict[1] and self.layout.kinds[0] != "text"

    def _parse(self, lines: Lines, is_blank: Mask, is_odd: Mask) -> Sifted:
        is_row, pieces, done, skipped, unreadable = ~is_blank, [], 0, [], []
        is_bare = lines.starts == lines.ends  # pandas passes over these itself
        for index in np.flatnonzero(is_odd | (is_blank & ~is_bare)).tolist():
            pieces.append(lines.text[done : lines.starts[index]])
            done = lines.ends[index] + 1
            if is_blank[index]:
                continue
            if isinstance(verdict := self.layout.judge(line := lines.line(index)), str):
                is_row[index] = False
                skipped.append((index, line, verdict))
            else:
                pieces.append(self._written(verdict[0]))
                unreadable += [(index, cell) for cell in verdict[1]]
        kept = np.flatnonzero(is_row)
        text = b"".join([*pieces, lines.text[done:]])
        table = self.parser.table(text, len(kept), bool(is_odd[kept].any()))
        rows_above = np.searchsorted(kept, [index for index, _, _ in skipped]).tolist()
        others = [
            (index, above, line, why) for (index, line, why), above in zip(skipped, rows_above, strict=True)
        ]
        return Sifted(lines, is_blank, is_odd, kept, table, others, unreadable)

    def _written(self, cells: list[str]) -> bytes:
        quoted_cells = ('"' + cell.strip().replace('"', '""') + '"' for cell in cells)
        return f"{self.layout.delimiter.join(quoted_cells)}\n".encode()

    def count_left_out(self, block: Block, first_line: int) -> None:
        source = self.source
        if block.blanks.size:
            source.leave_out("lines", Skip.BLANK, block.blanks.size, f"line {first_line + block.blanks[0]}")
        for index, _, line, reason in block.others:
            source.leave_out("lines", reason, where=f"line {first_line + index}: {quoted(line)}")
        for index, cell in block.unreadable:
            source.leave_out("cells", "not a number", where=f"line {first_line + index}: {quoted(cell)}")
