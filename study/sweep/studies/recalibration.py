"""How often a drifting rig must be recalibrated, and with how many labelled cycles."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from enose.core.wording import counted
from enose.rig.plan import Sample, Sitting
from enose.sim.parts import DRIFT
from enose.study.figures.comparison import ACCURACY
from enose.study.figures.lines import line_figure
from enose.study.preflight import Setup
from enose.study.report.blocks import Block, Figure, Paragraph, Table
from enose.study.rig_file import RigFile
from enose.study.sweep.store import Measured
from enose.study.sweep.studies import advising
from enose.study.sweep.studies.measuring import class_samples, held_out, hits, scored, shuffled
from enose.study.sweep.studies.settings import RecalibrationStudy
from enose.study.sweep.summary import SEED, Advice, Runs, with_interval
from enose.study.sweep.trial import Trial

NEVER = 0
VISITS = 26
PERIODS = 4
"""A plan is judged by the worst of this many equal parts of the time in use."""
POLICY = ["every_days", "labels"]


def measure(study: RecalibrationStudy, trial: Trial) -> Measured:
    trial, cautions = _drifting(trial)
    classes = class_samples(trial.scenario)
    cycles = scored(trial, trial.simulate(list(_campaign(study, classes, trial.seed))))
    date, number, is_test = (cycles.recording[name].values for name in ("date", "number", "is_test"))
    rows = []
    for every_days, labels in [(NEVER, 0), *itertools.product(_intervals(study), study.labels)]:
        dates = np.array(_recalibration_dates(study, every_days))
        is_labelled = (is_test == 0) & ((date == 0) | (np.isin(date, dates) & (number < labels)))
        # A visit is scored before that day's recalibration, when the model is at its stalest.
        known = np.searchsorted(dates, date)
        for count in np.unique(known[is_test == 1]):
            train = np.flatnonzero(is_labelled & (date <= (dates[count - 1] if count else 0)))
            said = held_out(
                study, cycles, (train, np.flatnonzero((is_test == 1) & (known == count))), trial.seed
            )
            for day, share in pd.Series(hits(said)).groupby(date[said.rows]).mean().items():
                rows.append(
                    {"every_days": every_days, "labels": labels, "day": int(day), "accuracy": 100 * share}
                )
    return Measured(
        rows=rows, details={"chance": 100 / len(classes), "classes": len(classes)}, cautions=cautions
    )


def _drifting(trial: Trial) -> tuple[Trial, list[str]]:
    """A twin of a short recording states no drift, and would never seem to need recalibrating."""
    rig_file = trial.rig_file
    assert isinstance(rig_file, RigFile)
    if not rig_file.imperfections.drift:
        return trial, ["This rig's drift is switched off."]
    if any(channel.drift_per_root_day != 0 for channel in rig_file.channels if channel.kind == "gas"):
        return trial, []
    usual = tuple(channel.model_copy(update=dict.fromkeys(DRIFT)) for channel in rig_file.channels)
    caution = (
        "The rig file states no drift, so the study uses our estimate for each family of sensor. "
        "It may be wrong by a factor of 3 to 10."
    )
    return replace(trial, rig_file=rig_file.model_copy(update={"channels": usual})), [caution]


def _intervals(study: RecalibrationStudy) -> list[int]:
    return [days for days in study.every_days if days < study.duration_days]


def _recalibration_dates(study: RecalibrationStudy, every_days: int) -> range:
    return range(every_days, study.duration_days, every_days) if every_days != NEVER else range(0)


def _campaign(study: RecalibrationStudy, classes: list[Sample], seed: int) -> Iterator[Sitting]:
    """Every sample is of a new subject and of the same trial, so that only the instrument changes."""
    visits = set(np.linspace(0, study.duration_days, VISITS + 1).round().astype(int).tolist())
    labelled = {date for days in _intervals(study) for date in _recalibration_dates(study, days)}
    for date in sorted(visits | labelled):
        counts = (study.labels[-1] * (date in labelled), study.test_cycles * (date in visits))
        samples = [
            replace(
                sample,
                group=(name := f"{sample.label} {date}.{is_test}.{number}"),
                specimen=name,
                columns={"date": date, "number": number, "is_test": is_test},
            )
            for is_test, count in enumerate(counts if date else (study.training_cycles,) * 2)
            for sample, number in itertools.product(classes, range(count))
        ]
        yield Sitting(date, shuffled(samples, seed, date))


def advise(study: RecalibrationStudy, setup: Setup, runs: Runs) -> Advice:
    new = advising.accuracy_by_seed(runs, every_days=NEVER, day=0)
    later = runs.rows[runs.rows["day"] > 0]
    later = later.assign(period=np.ceil(later["day"] * PERIODS / study.duration_days))
    by_period = later.groupby([*POLICY, "period", SEED], sort=False)["accuracy"].mean().reset_index()
    periods = advising.against(replace(runs, rows=by_period), [*POLICY, "period"], new)
    means = periods.loc[periods.groupby(POLICY, sort=False)["Mean"].idxmin()].reset_index(drop=True)
    means["times"] = [len(_recalibration_dates(study, int(days))) for days in means["every_days"]]
    means["cost"] = means["times"] * means["labels"] * runs.details[0]["classes"]
    good = means[advising.holds_with_all_above(means[["times", "labels"]], means["Lost"] <= study.tolerance)]
    never, best = means.iloc[0], means.loc[means["Mean"].idxmax()]
    row = best if good.empty else good.sort_values(["cost", "times"], kind="stable").iloc[0]
    aim = (
        f"every quarter of {study.duration_days} days within {study.tolerance:g} points of the accuracy "
        "when new"
    )
    if good.empty and row["every_days"] == NEVER:
        verdict = (
            f"No plan that was tried keeps {aim}, or lifts the worst quarter. Try shorter study.every_days."
        )
    elif good.empty:
        verdict = f"No plan that was tried keeps {aim}. The best is to recalibrate {_in_words(row)}."
    elif row["every_days"] == NEVER:
        verdict = f"No recalibration is needed to keep {aim}."
    else:
        verdict = f"Recalibrate {_in_words(row)}: the fewest labels that keep {aim}."
    findings = [
        f"When new, the model scores {new.mean():.1f} %. Never recalibrated, "
        f"its worst quarter is {with_interval(never)}."
    ]
    if row["every_days"] != NEVER:
        findings.append(
            f"With this plan it is {with_interval(row)}, for {counted(row['cost'], 'labelled cycle')} in all."
        )
    findings += [] if good.empty else advising.doubt(row, study.tolerance)
    table = pd.DataFrame(
        {
            "Recalibrated": [f"every {days:g} days" if days else "never" for days in means["every_days"]],
            "Labels a class": means["labels"].astype(int),
            "Labels in all": means["cost"].astype(int),
            "Worst quarter (%)": advising.intervals(means),
        }
    )
    tables = [Table(table, "Accuracy in the worst quarter (95 % interval)")]
    method = Paragraph(
        f"{study.classifier.resolve().title} is trained on {study.training_cycles} cycles of each "
        "class on the first "
        "day. A recalibration retrains it on every labelled cycle so far. "
        f"It is scored on new samples at {VISITS} "
        "visits, each before any recalibration of that day. The rig is switched off between visits."
    )
    choice = (
        {} if good.empty else {"every_days": int(row["every_days"]) or None, "labels": int(row["labels"])}
    )
    blocks: list[Block] = [_figure(study, runs, row, float(new.mean())), *tables, method]
    advice = Advice(verdict, "caution" if good.empty else "good", findings, tables, blocks, choice)
    return advising.unless_near_chance(advice, new.mean(), runs)


def _in_words(row: Any) -> str:
    if row["every_days"] == NEVER:
        return "never"
    return (
        f"every {counted(row['every_days'], 'day')} with {counted(row['labels'], 'labelled cycle')} of "
        "each class"
    )


def _figure(study: RecalibrationStudy, runs: Runs, chosen: Any, new: float) -> Figure:
    labels = chosen["labels"] or study.labels[0]
    means = runs.mean("accuracy", [*POLICY, "day"])
    means = means[means["labels"].isin([0, labels])].rename(columns={"day": "Day", "Mean": ACCURACY})
    means.loc[~means["every_days"].isin([NEVER, chosen["every_days"]]), ["Low", "High"]] = np.nan
    means["Plan"] = [f"every {days:g} days" if days else "never" for days in means["every_days"]]
    return line_figure(
        means,
        f"Accuracy in use, recalibrated with {counted(labels, 'labelled cycle')} of each class. "
        f"{runs.intervals_in_words}",
        name="recalibration",
        x="Day",
        y=ACCURACY,
        series="Plan",
        levels={"accuracy to keep": new - study.tolerance},
    )
