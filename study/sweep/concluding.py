"""From the kept runs of a sweep to its tables and advice."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from enose.core.arrays import Array
from enose.core.wording import counted
from enose.study.sweep.effects import describe_effects, shown_metrics
from enose.study.sweep.jobs import Job
from enose.study.sweep.recipe import Recipe
from enose.study.sweep.settings import Point
from enose.study.sweep.store import FORMAT_VERSION, Measured, Store
from enose.study.sweep.summary import ERROR, SEED, Advice, Runs, cells, point_in_words
from enose.study.sweep.trial import study_module

MAX_CAUTIONS = 5


@dataclass(frozen=True)
class SweepResult:
    folder: Path
    scenario: str
    table: pd.DataFrame
    """A row for each run, or for each of a study's levels in it: what was varied, seed, error and metrics."""
    summary: pd.DataFrame
    """A row for each point and plotted metric: the mean over seeds and its 95 % interval."""
    advice: list[tuple[Point, Advice]]
    """One, unless a study is repeated at several points."""
    failures: pd.DataFrame
    cautions: list[str]
    simulated: bool
    runs: int
    seeds: list[int]
    versions: dict[str, str]

    @property
    def verdict(self) -> str:
        if len(self.advice) == 1:
            return self.advice[0][1].verdict
        return f"The study was made at {len(self.advice)} settings."

    @property
    def findings(self) -> list[str]:
        if len(self.advice) == 1:
            return list(self.advice[0][1].findings)
        return [f"With {point_in_words(point)}: {advice.verdict}" for point, advice in self.advice]

    def account(self) -> dict[str, Any]:
        """What results.json holds."""
        advice = [{"point": point, "text": each.verdict, **each.choice} for point, each in self.advice]
        return {
            "format_version": FORMAT_VERSION,
            "scenario": self.scenario,
            "simulated": self.simulated,
            "seeds": self.seeds,
            "runs": self.runs,
            "verdict": self.verdict,
            "findings": self.findings,
            "cautions": self.cautions,
            "recommendations": [
                entry for entry, (_, each) in zip(advice, self.advice, strict=True) if each.choice
            ],
            "failures": self.failures.to_dict("records"),
            "summary": self.summary.to_dict("records"),
            "versions": self.versions,
        }


def conclude_sweep(
    recipe: Recipe, jobs: Sequence[Job], store: Store, errors: Mapping[str, str], folder: Path
) -> SweepResult:
    scenario, study = recipe.scenario, recipe.scenario.study
    keys = [*scenario.sweep.keys, *((*study.grid, *study.levels) if study else ())]
    gathered = _Gathered(jobs, store, errors, keys)
    table = gathered.table
    runs = Runs(table[table[ERROR] == ""], share_cycles=bool(recipe.data))
    if study:
        metrics = [name for name in table.columns[len(keys) + 2 :] if not name.endswith(("_low", "_high"))]
        advice = [(point, _advise(recipe, point, runs, found)) for point, found in gathered.details.values()]
    else:
        metrics = shown_metrics(scenario, list(table.columns[len(keys) + 2 :]))
        advice = [({}, describe_effects(scenario, runs, metrics, gathered.skipped))]
    means = [runs.mean(metric, keys).assign(metric=metric) for metric in metrics]
    summary = pd.concat(means, ignore_index=True)[[*keys, "metric", "Mean", "Low", "High", "Seeds"]]
    summary.columns = [*keys, "metric", "mean", "low", "high", "seeds"]
    failures = table.loc[table[ERROR] != "", [*keys, SEED, ERROR]].dropna(axis=1, how="all")
    cautions = [f"{counted(len(errors), 'run')} of {len(jobs):,} failed, and are left out."] if errors else []
    if (
        study
        and not recipe.data
        and any(m.conditions != m.own_conditions for m in scenario.simulation.mixtures.values())
    ):
        cautions.append(
            "The twin's classes differ in their baselines too, "
            "as they were measured under different conditions. "
            "The study leaves that out, so its accuracies may be below the recording's."
        )
    cautions += [
        text if count == len(jobs) else f"In {counted(count, 'run')} of {len(jobs):,}: {text}"
        for text, count in gathered.cautions.most_common(MAX_CAUTIONS)
    ]
    return SweepResult(
        folder,
        scenario.name,
        table,
        summary,
        advice,
        failures,
        cautions,
        gathered.simulated,
        len(jobs),
        scenario.seeds,
        recipe.versions,
    )


class _Gathered:
    def __init__(self, jobs: Sequence[Job], store: Store, errors: Mapping[str, str], keys: list[str]) -> None:
        self.cautions, self.simulated = Counter[str](), False
        self.skipped: dict[str, str] = {}
        self.details: dict[str, tuple[Point, list[dict[str, Any]]]] = {}
        heads: list[Point] = []
        # As arrays: a hundred thousand runs of a thousand metrics would not fit as dictionaries.
        places: dict[str, int] = {}
        numbers: list[tuple[Array, Array]] = []
        for job in jobs:
            head = cells(job.point) | job.study_point | {SEED: job.seed, ERROR: errors.get(job.key, "")}
            measured = Measured(rows=[{}]) if head[ERROR] else store.get(job.key)
            for row in measured.rows:
                heads.append(head | {key: row[key] for key in keys if key in row})
                names = [name for name in row if name not in keys]
                where = np.array([places.setdefault(name, len(places)) for name in names], np.int32)
                numbers.append((where, np.array([row[name] for name in names], float)))
            if not head[ERROR]:
                self.cautions.update(measured.cautions)
                self.skipped |= measured.skipped
                self.simulated |= measured.simulated
                self.details.setdefault(repr(job.point), (job.point, []))[1].append(dict(measured.details))
        values = np.full((len(heads), len(places)), np.nan)
        for row_values, (where, found) in zip(values, numbers, strict=True):
            row_values[where] = found
        described = pd.DataFrame(heads, columns=[*keys, SEED, ERROR])
        self.table = pd.concat([described, pd.DataFrame(values, columns=list(places), copy=False)], axis=1)


def _advise(recipe: Recipe, point: Point, runs: Runs, details: list[dict[str, Any]]) -> Advice:
    setup, rows = recipe.setup_at(point), runs.rows
    for key, value in cells(point).items():
        rows = rows[rows[key] == value]
    study = setup.scenario.study
    assert study is not None
    advice: Advice = study_module(study).advise(study, setup, Runs(rows, runs.share_cycles, details))
    return advice
