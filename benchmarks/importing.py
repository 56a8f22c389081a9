"""`import_logs` and `export_csv` beside pandas.

`python benchmarks/importing.py` shows how time and memory grow, up to 1 GB and 10,000 files.
"""

import tempfile
import time
import tracemalloc
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Timing, side_by_side

from enose.core import export_csv, import_logs

CHANNELS, PIECE_ROWS = 12, 10_000
NAMES = ["time", *(f"MQ{number}" for number in range(1, CHANNELS)), "temperature"]


def write_log(path: Path, megabytes: float, *, dated: bool = False, messy: bool = False) -> Path:
    """A messy log has a banner, semicolons, decimal commas, units in cells, blank, text and garbled lines."""
    rng = np.random.default_rng(0)
    rows = [",".join(row) for row in np.char.mod("%.2f", rng.uniform(100, 9000, (PIECE_ROWS, CHANNELS)))]
    if messy:
        rows = [f"{row.replace(',', ';').replace('.', ',')[:-6]},5 °C" for row in rows]
        rows = [row.replace(";,5", ";21,5") for row in rows]
        rows[::10] = [f"{row}\r\n" for row in rows[::10]]
        rows[7::500] = [f"{row}\r\nWiFi lost, retrying" for row in rows[7::500]]
        rows[9::1000] = [row[:20] for row in rows[9::1000]]
        rows[11::1000] = [f"x{row}" for row in rows[11::1000]]
    delimiter, end = (";", "\r\n") if messy else (",", "\n")
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write("=~= PuTTY log =~=\r\n" * messy + delimiter.join(NAMES) + end)
        start = 0
        while file.tell() < megabytes * 1e6:
            ticks = start + np.arange(PIECE_ROWS)
            times = (np.datetime64("2031-01-01T00:00:00") + ticks if dated else ticks).astype(str)
            file.writelines(f"{when}{delimiter}{row}{end}" for when, row in zip(times, rows, strict=True))
            start += PIECE_ROWS
    return path


def write_folder(folder: Path, files: int) -> Path:
    """Cycles of 200 rows, in a folder for each of 20 labels."""
    text = "".join(write_log(folder.with_suffix(".csv"), 0.01).read_text().splitlines(keepends=True)[:201])
    for number in range(files):
        path = folder / f"odour {number % 20}" / f"run{number}.csv"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return folder


def measure() -> Iterator[Timing]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        clean, dated = write_log(folder / "clean.csv", 100), write_log(folder / "dated.csv", 100, dated=True)
        messy = write_log(folder / "messy.csv", 100, messy=True)
        for job, path, plain, target in (
            ("import a clean 100 MB CSV", clean, clean, 1.5),
            ("import a clean 100 MB CSV with dates", dated, dated, 1.5),
            ("import a messy 100 MB CSV", messy, clean, 4.0),
        ):
            peer = "pandas.read_csv" + " of the clean one" * (path != plain)
            yield side_by_side(job, partial(import_logs, path), peer, partial(pd.read_csv, plain), target, 5)
        json_lines = folder / "log.jsonl"
        pd.read_csv(clean, nrows=120_000).to_json(json_lines, orient="records", lines=True)
        yield side_by_side(
            "import 120,000 JSON lines",
            partial(import_logs, json_lines),
            "pandas.read_json",
            partial(pd.read_json, json_lines, lines=True),
        )
        logs = write_folder(folder / "logs", 500)
        yield side_by_side(
            "import 500 small files",
            partial(import_logs, logs),
            "pandas.read_csv of each",
            lambda: [pd.read_csv(path) for path in logs.rglob("*.csv")],
            repeats=2,
        )
        small = write_log(folder / "small.csv", 5)
        yield side_by_side(
            "export 600,000 values as wide CSV",
            partial(export_csv, import_logs(small), folder / "ours.csv"),
            "pandas.to_csv",
            partial(pd.read_csv(small).to_csv, folder / "plain.csv"),
            repeats=2,
        )


def show_growth() -> None:
    jobs = [("MB", size, write_log) for size in (10, 100, 1000)]
    for unit, size, write in [*jobs, *(("files", size, write_folder) for size in (100, 1000, 10_000))]:
        with tempfile.TemporaryDirectory() as scratch:
            path = write(Path(scratch, "logs"), size)
            start_s = time.process_time()
            import_logs(path)
            spent_s = time.process_time() - start_s
            tracemalloc.start()
            import_logs(path)
            peak_mb = tracemalloc.get_traced_memory()[1] / 1e6
            print(f"{size:,} {unit}: {spent_s:.2f} CPU s, peak {peak_mb:,.0f} MB")
            tracemalloc.stop()


if __name__ == "__main__":
    show_growth()
