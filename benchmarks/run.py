"""Run all benchmarks, or those named, and print a Markdown table: `python benchmarks/run.py [NAME...]`."""

import importlib
import sys
from pathlib import Path

import scipy.linalg  # noqa: F401  loaded first, so that its BLAS is limited too
from harness import Timing
from threadpoolctl import threadpool_limits


def duration(seconds: float) -> str:
    for unit, size_s in (("s", 1.0), ("ms", 1e-3)):
        if seconds >= size_s:
            return f"{float(f'{seconds / size_s:.3g}'):,g} {unit}"
    return f"{seconds * 1e6:.3g} µs"


def row(timing: Timing) -> str:
    missed = timing.target is not None and timing.ratio > timing.target
    target = "" if timing.target is None else f"{timing.target:g}{' (missed)' if missed else ''}"
    cells = (
        timing.job,
        duration(timing.ours_s),
        timing.other,
        duration(timing.other_s),
        f"{float(f'{timing.ratio:.2g}'):g}",
        target,
    )
    return f"| {' | '.join(cells)} |"


def main() -> None:
    topics = sorted({path.stem for path in Path(__file__).parent.glob("*.py")} - {"run", "harness"})
    for topic in sys.argv[1:] or topics:
        print(
            f"\n### {topic}\n\n| Job | Ours | Beside | Its time | Ratio | Target |\n|---|---|---|---|---|---|"
        )
        module = importlib.import_module(topic)
        with threadpool_limits(1):  # for both sides; a command in its own process keeps its defaults
            for timing in module.measure():
                print(row(timing), flush=True)


if __name__ == "__main__":
    main()
