"""Follow tutorials as a reader would, each in an empty folder, with the `enose` of the Python that runs this.

    python tests/tutorials/follow.py [PAGE.md ...]

A block that comes after "`NAME`:" is saved as that file or, if it is a diff, applied to it. In a `console`
block each `$` line is run, and must print the lines under it, in that order. There "…" stands for any text,
and a figure with decimals may be off by a fifth. The command's comment may say "exits with N", "leave it
running" or "kill it here". Prompts are answered with Enter. Blocks of `sh` and `text` are not followed.
"""

import math
import os
import re
import shlex
import subprocess
import sys
import sysconfig
import tempfile
import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

PAGES = sorted((Path(__file__).parents[2] / "docs" / "tutorials").glob("*.md"))
BLOCK = re.compile(r"(?:`(?P<file>[^`\n]+)`:\n\n)?^```(?P<language>\w+)\n(?P<body>.*?)^```$", re.M | re.S)
DECIMAL = r"\d+\.\d+"
TOLERANCE = 0.2
PROMPT = "Then press Enter.\n"
TIMEOUT_S = 900
# Wide, so that no line of a table is folded.
ENVIRONMENT = {"COLUMNS": "250", "PYTHONUNBUFFERED": "1", "PYTHONUTF8": "1", "OMP_NUM_THREADS": "1"}


class Mismatch(Exception):
    """What happened is not what the page says."""


@dataclass
class Save:
    file: str
    text: str

    def do(self, folder, running):
        (folder / self.file).write_text(self.text, encoding="utf-8")


@dataclass
class Edit:
    file: str
    diff: str

    def do(self, folder, running):
        lines = self.diff.splitlines(keepends=True)
        before, after = ("".join(line[1:] for line in lines if line[0] != sign) for sign in "+-")
        text = (folder / self.file).read_text(encoding="utf-8")
        if text.count(before) != 1:
            raise Mismatch(f"{self.file} does not hold this exactly once:\n{before}")
        Save(self.file, text.replace(before, after)).do(folder, running)


@dataclass
class Command:
    line: str
    shown: list[str]

    def do(self, folder, running):
        print(f"  $ {self.line}", flush=True)
        program, *arguments = shlex.split(self.line, comments=True)
        log = Path(running.enter_context(tempfile.TemporaryDirectory()), "output")
        with log.open("wb") as output:
            process = subprocess.Popen(
                [Path(sysconfig.get_path("scripts"), program), *arguments],
                cwd=folder,
                env=os.environ | ENVIRONMENT,
                stdin=subprocess.PIPE,
                bufsize=0,
                stdout=output,
                stderr=subprocess.STDOUT,
            )
        running.enter_context(process)
        running.callback(process.kill)
        if fault := self._fault(process, log):
            raise Mismatch(f"`{self.line}` {fault}. It printed:\n{log.read_text('utf-8', 'replace')}")

    def _fault(self, process, log):
        is_killed = self.line.endswith("kill it here")
        is_unfinished = is_killed or self.line.endswith("leave it running")
        deadline, answered = time.monotonic() + TIMEOUT_S, 0
        while process.poll() is None:
            printed = log.read_text("utf-8", "replace")
            if is_unfinished and not first_missing(self.shown, printed):
                if is_killed:
                    process.kill()
                    process.wait()
                return None
            if time.monotonic() > deadline:
                return f"took over {TIMEOUT_S} s"
            if printed.count(PROMPT) > answered:
                answered += process.stdin.write(b"\n")
            time.sleep(0.05)
        stated = re.search(r"exits with (\d+)$", self.line)
        if is_unfinished or process.returncode != (int(stated[1]) if stated else 0):
            return f"ended with exit code {process.returncode}"
        missing = first_missing(self.shown, log.read_text("utf-8", "replace"))
        return missing and f"did not print `{missing}`"


def first_missing(shown, output):
    printed = iter(output.splitlines())
    return next((line for line in shown if not any(_agrees(line, each) for each in printed)), None)


def _agrees(shown, printed):
    parts = re.split(f"(…|{DECIMAL})", " ".join(shown.split()))
    holes = {"…": ".*"}
    pattern = "".join(
        holes.get(part, r"(?<![\d.])(\d+(?:\.\d+)?)") if place % 2 else re.escape(part)
        for place, part in enumerate(parts)
    )
    found = re.fullmatch(pattern, " ".join(printed.split()))
    figures = [float(part) for part in parts[1::2] if part not in holes]
    return found is not None and all(
        math.isclose(figure, float(text), rel_tol=TOLERANCE)
        for figure, text in zip(figures, found.groups(), strict=True)
    )


def steps(markdown):
    for block in BLOCK.finditer(markdown):
        file, language, body = block.group("file", "language", "body")
        if language == "console":
            for session in re.split(r"^\$ ", body, flags=re.M)[1:]:
                line, *shown = session.splitlines()
                yield Command(line, [each for each in shown if each.strip() not in ("", "…")])
        elif language not in ("sh", "text"):
            if not file:
                raise Mismatch(f"No file is named before this block:\n{body}")
            yield Edit(file, body) if language == "diff" else Save(file, body)


def follow(markdown):
    with tempfile.TemporaryDirectory() as folder, ExitStack() as running:
        for step in list(steps(markdown)):
            step.do(Path(folder), running)


def main(pages):
    failed = []
    for page in pages:
        print(page.name, flush=True)
        try:
            follow(page.read_text(encoding="utf-8"))
        except Mismatch as mismatch:
            print(mismatch, flush=True)
            failed.append(page.name)
    return f"Not as written: {', '.join(failed)}" if failed else None


if __name__ == "__main__":
    sys.exit(main([Path(name) for name in sys.argv[1:]] or PAGES))
