"""How many subjects, days and cycles training needs, for a model that holds on later subjects."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from enose.core.errors import InputError
from enose.core.wording import counted, listed
from enose.rig.plan import Sample, Sitting
from enose.study.figures.comparison import ACCURACY
from enose.study.figures.lines import line_figure
from enose.study.preflight import Setup
from enose.study.report.blocks import Paragraph
from enose.study.sweep.effects import spaced
from enose.study.sweep.store import Measured
from enose.study.sweep.studies import advising
from enose.study.sweep.studies.measuring import class_samples, held_out, hits, scored, shuffled
from enose.study.sweep.studies.settings import SampleSizeStudy
from enose.study.sweep.summary import Advice, Runs, with_interval
from enose.study.sweep.trial import Trial

TEST_TRIALS = 4
SUBSETS = 5
"""Training sets drawn for each size."""
SUBJECTS = "Subjects of each class"


def measure(study: SampleSizeStudy, trial: Trial) -> Measured:
    classes = class_samples(trial.scenario)
    cycles = scored(trial, trial.simulate(list(_campaign(study, classes, trial.seed))))
    batch, number, day, repeat = (
        cycles.recording[name].values for name in ("trial", "number", "day", "repeat")
    )
    test, rng, rows = np.flatnonzero(batch > 1), np.random.default_rng(trial.seed), []
    places = [(rng.permutation(study.subjects[-1]), rng.permutation(study.days[-1])) for _ in range(SUBSETS)]
    for subjects, days, cycles_a_day in itertools.product(study.subjects, study.days, study.cycles_a_day):
        subsets = {(frozenset(who[:subjects]), frozenset(when[:days] + 1)): None for who, when in places}
        shares = []
        for who, when in subsets:
            train = (
                (batch == 1) & np.isin(number, list(who)) & np.isin(day, list(when)) & (repeat < cycles_a_day)
            )
            try:
                shares.append(hits(held_out(study, cycles, (np.flatnonzero(train), test), trial.seed)).mean())
            except InputError:
                if (subjects, days) == (study.subjects[-1], study.days[-1]):
                    raise
                shares.append(np.nan)  # too few cycles for this classifier
        size = {"subjects": subjects, "days": days, "cycles_a_day": cycles_a_day}
        rows.append(
            size
            | {"accuracy": 100 * np.mean(shares), "cycles": subjects * days * cycles_a_day * len(classes)}
        )
    return Measured(rows=rows, details={"chance": 100 / len(classes)})


def _campaign(study: SampleSizeStudy, classes: list[Sample], seed: int) -> Iterator[Sitting]:
    """One trial of the largest size to train on, then trials of new subjects to test on."""
    days = study.days[-1]
    later = [part.tolist() for part in np.array_split(range(study.test_subjects), TEST_TRIALS) if part.size]
    for batch, numbers in enumerate([range(study.subjects[-1]), *later], 1):
        repeats = range(study.cycles_a_day[-1] if batch == 1 else 1)
        for day in range(1, days + 1):
            samples = []
            for sample, number, repeat in itertools.product(classes, numbers, repeats):
                subject = f"{sample.label} {batch}.{number}"
                columns = {"trial": batch, "subject": subject, "number": number, "day": day, "repeat": repeat}
                samples.append(
                    replace(sample, group=subject, specimen=f"{subject} {day}.{repeat}", columns=columns)
                )
            date = (batch - 1) * days + day - 1
            yield Sitting(date, shuffled(samples, seed, date))


def advise(study: SampleSizeStudy, setup: Setup, runs: Runs) -> Advice:
    levels = list(study.levels)
    largest = {level: getattr(study, level)[-1] for level in levels}
    means = advising.against(runs, levels, advising.accuracy_by_seed(runs, **largest))
    means["cycles"] = runs.mean("cycles", levels)["Mean"]
    enough = means[advising.holds_with_all_above(means[levels], means["Lost"] <= study.tolerance)]
    # Of studies with as many cycles, that with the most subjects relies least on their being alike.
    row = enough.sort_values(["cycles", "subjects", "days"], ascending=[True, False, False]).iloc[0]
    most = means.iloc[-1]
    findings = [f"That scores {with_interval(row)} on new subjects in later trials."]
    if is_largest := row.name == most.name:
        verdict = (
            f"Measure at least {_in_words(row)}: "
            f"no smaller study that was tried comes within {study.tolerance:g} points."
        )
        findings.append("The accuracy may still be rising. Try larger study.subjects and study.days.")
    else:
        verdict = (
            f"Measure {_in_words(row)}: "
            f"the fewest cycles that come within {study.tolerance:g} points of the largest study tried."
        )
        findings.append(f"The largest study, {_in_words(most)}, scores {with_interval(most)}.")
    findings += [*advising.doubt(row, study.tolerance), _what_pays(study, means)]
    tables = [
        advising.cross_table(
            part.rename(columns={"subjects": SUBJECTS}),
            SUBJECTS,
            "days",
            "{:g} d",
            f"{ACCURACY} by days, with {counted(each, 'cycle')} a subject a day",
        )
        for each, part in means.groupby("cycles_a_day")
    ]
    plotted = spaced(means, "subjects").rename(columns={"subjects": SUBJECTS, "Mean": ACCURACY})
    plotted["Days"] = [counted(days, "day") for days in plotted["days"]]
    plotted["Cycles"] = [f"{counted(each, 'cycle')} a subject a day" for each in plotted["cycles_a_day"]]
    figure = line_figure(
        plotted,
        f"Accuracy against the size of the training set. {runs.intervals_in_words}",
        name="sample-size",
        x=SUBJECTS,
        y=ACCURACY,
        series="Days",
        panel="Cycles",
        levels={"accuracy to keep": most["Mean"] - study.tolerance},
    )
    method = Paragraph(
        f"{study.classifier.resolve().title} is trained on parts of one simulated trial, "
        f"{SUBSETS} draws of each size, "
        f"and scored on {study.test_subjects} new subjects of each class from later trials. "
        "A subject is an animal or "
        "a culture. The answer is only as good as the simulation's variation between subjects and days."
    )
    choice = {name: int(row[name]) for name in (*levels, "cycles")}
    advice = Advice(
        verdict, "caution" if is_largest else "good", findings, tables, [figure, *tables, method], choice
    )
    return advising.unless_near_chance(advice, most["Mean"], runs)


def _in_words(row: Any) -> str:
    return (
        f"{counted(row['subjects'], 'subject')} of each class on {counted(row['days'], 'day')}, "
        f"{counted(row['cycles_a_day'], 'cycle')} a day ({counted(row['cycles'], 'cycle')} in all)"
    )


def _what_pays(study: SampleSizeStudy, means: pd.DataFrame) -> str:
    """From a linear fit of the accuracy to the logarithms of the sizes."""
    varied, known = (
        [level for level in study.levels if len(getattr(study, level)) > 1],
        means.dropna(subset="Mean"),
    )
    design = np.column_stack([np.log2(known[varied].to_numpy(float)), np.ones(len(known))])
    gains = np.linalg.lstsq(design, known["Mean"])[0]
    parts = [
        f"{gain:+.1f} points for {level.replace('_', ' ')}"
        for level, gain in zip(varied, gains, strict=False)
    ]
    return (
        f"On average over this range, a doubling gives {listed(parts) or 'nothing, as no size was varied'}."
    )
