"""The smallest array that keeps the accuracy. Sensors are chosen inside each fold, never on test cycles."""

import functools
import statistics
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from enose.core.arrays import Ints
from enose.core.evaluation.trials import Predictions
from enose.core.recording import is_simulated
from enose.core.wording import counted, listed
from enose.study.analyses import evidence
from enose.study.analyses.folds import make_folds
from enose.study.analyses.scored import EVERY, Rows, Scored, training_rows
from enose.study.figures.comparison import ACCURACY
from enose.study.figures.lines import line_figure
from enose.study.preflight import Setup
from enose.study.report.blocks import Block, Paragraph, Table
from enose.study.sweep.store import Measured
from enose.study.sweep.studies import advising
from enose.study.sweep.studies.measuring import accuracy_row, chance, held_out, hits, scored
from enose.study.sweep.studies.ranking import Separation
from enose.study.sweep.studies.settings import SelectionStudy
from enose.study.sweep.summary import Advice, Runs, with_interval
from enose.study.sweep.trial import Trial

SOUND, ONE_FAILED = "all working", "one failed"
MAX_SENSORS_LISTED = 24


def measure(study: SelectionStudy, trial: Trial) -> Measured:
    recording = trial.recording()
    cycles = scored(trial, recording)
    folds = make_folds(cycles, cycles.settings, trial.seed)  # type: ignore[arg-type]
    columns = sensor_columns(cycles)
    names, own = list(columns), list(columns.values())
    sizes = [size for size in study.sizes if size < len(names)]

    def orders(rows: Rows) -> dict[str, list[int]]:
        separation = Separation(training_rows(cycles.table, rows), cycles.labels[rows], own)
        return {
            array: separation.order(max(sizes, default=0), array == ONE_FAILED)
            for array in (SOUND, ONE_FAILED)
        }

    @functools.cache
    def tested(fold: int, sensors: frozenset[int]) -> Predictions:
        used = np.concatenate([own[sensor] for sensor in sorted(sensors)])
        return held_out(study, cycles, folds.splits[fold], trial.seed, used)

    in_folds, rows = [orders(train) for train, _ in folds.splits], []
    for size in [*sizes, len(names)]:
        for array in (SOUND, ONE_FAILED)[: 1 + (size > 1)]:
            sets = [order[array][:size] if size < len(names) else list(range(size)) for order in in_folds]
            failures: Any = range(size) if array == ONE_FAILED else [None]
            cases = [
                [tested(fold, frozenset(_without(sensors, place))) for fold, sensors in enumerate(sets)]
                for place in failures
            ]
            worst = int(np.argmin([sum(hits(part).sum() for part in parts) for parts in cases]))
            rows.append({"array": array, "sensors": size, **accuracy_row(cases[worst])})
    named = [
        {array: [names[s] for s in order] for array, order in each.items()}
        for each in [orders(EVERY), *in_folds]
    ]
    details: dict[str, Any] = {
        "order": named[0],
        "in_folds": named[1:],
        "names": names,
        "held_out": folds.held_out,
    }
    details["most_needed"] = names[worst]  # the last case was the whole array with one failed
    audit = [] if is_simulated(recording) else evidence.audited(cycles, 0).cautions
    return Measured(
        rows=rows,
        details=details | {"chance": chance(cycles.labels), "features": cycles.features_in_words},
        cautions=[*audit, *folds.cautions],
        simulated=is_simulated(recording),
    )


def _without(sensors: list[int], place: int | None) -> list[int]:
    return [sensor for each, sensor in enumerate(sensors) if each != place]


def sensor_columns(cycles: Scored) -> dict[str, Ints]:
    """Each sensor's columns of the features. In a table that names no sensors, each feature is one."""
    recording, width = cycles.recording, cycles.table.values.shape[1]
    if "signal" in recording:
        owners = np.repeat(recording["channel"].values, width // recording.sizes["channel"])
    else:
        owners = recording["sensor" if "sensor" in recording.coords else "feature"].values
    return {
        f"sensor {name}" if str(name).isdecimal() else str(name): np.flatnonzero(owners == name)
        for name in dict.fromkeys(owners)
    }


def advise(study: SelectionStudy, setup: Setup, runs: Runs) -> Advice:
    first = runs.details[0]
    total = len(first["names"])
    means = advising.against(
        runs, ["array", "sensors"], advising.accuracy_by_seed(runs, array=SOUND, sensors=total)
    )
    whole = means[(means["array"] == SOUND) & (means["sensors"] == total)].iloc[0]
    findings = [f"The whole array of {total} scores {with_interval(whole)} on {first['held_out']}."]
    most_needed = statistics.mode(each["most_needed"] for each in runs.details)
    chosen: dict[str, list[str]] = {}
    for array, rows in means.groupby("array", sort=False):
        enough = rows[advising.holds_with_all_above(rows[["sensors"]], rows["Lost"] <= study.tolerance)]
        when = "With any one failed, " if array == ONE_FAILED else ""
        if enough.empty:
            findings.append(
                f"With {most_needed} failed, the whole array scores {with_interval(rows.iloc[-1])}."
            )
            continue
        row = enough.iloc[0]
        size = int(row["sensors"])
        chosen[array] = _most_agreed(runs, array, size) if size < total else first["names"]
        findings.append(
            f"{when}{counted(size, 'sensor')} chosen inside the folds score {with_interval(row)}."
        )
        findings += [*advising.doubt(row, study.tolerance), *_stability(runs, array, chosen[array], total)]
    table = means.assign(text=advising.intervals(means)).pivot(
        index="sensors", columns="array", values="text"
    )
    table = table.rename(columns={SOUND: "All working", ONE_FAILED: "After the worst single failure"})
    accuracies = Table(table.fillna("").rename_axis(index="Sensors", columns=None).reset_index(), ACCURACY)
    plotted = means.rename(columns={"Mean": ACCURACY, "sensors": "Sensors"})
    plotted["Sensors"] = plotted["Sensors"].astype(str)
    figure = line_figure(
        plotted,
        f"Accuracy against the size of the array. {runs.intervals_in_words}",
        name="selection",
        x="Sensors",
        y=ACCURACY,
        series="array",
        levels={"accuracy to keep": whole["Mean"] - study.tolerance},
    )
    method = Paragraph(
        "In each fold, "
        "sensors are added one at a time by how well they part the training cycles' classes, and "
        f"{study.classifier.resolve().title} is scored on {first['held_out']}. "
        "An array that must survive a failure "
        "is chosen for that, "
        "and is retrained without each of its sensors in turn; the worst case is shown. The "
        "sensors named are chosen in the same way from all of one seed's cycles. Features: "
        f"{first['features']}."
    )
    choice = {"sensors": chosen[SOUND], "sensors_to_survive_a_failure": chosen.get(ONE_FAILED)}
    blocks: list[Block] = [figure, accuracies, *_votes(runs, chosen, total), method]
    advice = Advice(
        _verdict(chosen, total, study.tolerance, most_needed), "good", findings, [accuracies], blocks, choice
    )
    return advising.unless_near_chance(advice, whole["Mean"], runs)


def _verdict(chosen: dict[str, list[str]], total: int, tolerance: float, most_needed: str) -> str:
    def array(sensors: list[str]) -> str:
        if len(sensors) == total:
            return f"all {counted(total, 'sensor')}"
        return f"{counted(len(sensors), 'sensor')} ({listed(sensors, MAX_SENSORS_LISTED)})"

    spare = (
        f"To do so with any one sensor failed, use {array(chosen[ONE_FAILED])}."
        if ONE_FAILED in chosen
        else f"No array does so with any one sensor failed: {most_needed} is the first to need a spare."
    )
    return f"Use {array(chosen[SOUND])} to stay within {tolerance:g} points of the whole array. {spare}"


def _shares(runs: Runs, array: str, size: int) -> pd.Series:
    """The percentage of all seeds' folds in which each sensor was among the first `size`."""
    orders = [fold[array][:size] for details in runs.details for fold in details["in_folds"]]
    return 100 * pd.Series(Counter(name for order in orders for name in order), dtype=float) / len(orders)


def _most_agreed(runs: Runs, array: str, size: int) -> list[str]:
    """One seed's whole choice. The most voted sensors might all be stand-ins for one another."""
    shares = _shares(runs, array, size)
    choices: list[list[str]] = [details["order"][array][:size] for details in runs.details]
    return max(choices, key=lambda names: shares.reindex(names).sum())


def _stability(runs: Runs, array: str, sensors: list[str], total: int) -> list[str]:
    shares = _shares(runs, array, len(sensors))
    unsteady = [name for name in sensors if shares.get(name, 0) < 50]
    if len(sensors) == total or not unsteady:
        return []
    return [
        f"Most folds chose other sensors in place of {listed(unsteady)}, so that choice is one of several."
    ]


def _votes(runs: Runs, chosen: dict[str, list[str]], total: int) -> list[Table]:
    """None if the whole array is needed."""
    titles = {SOUND: "Among the {} (%)", ONE_FAILED: "Among the {} that survive a failure (%)"}
    shares = {
        titles[array].format(len(sensors)): _shares(runs, array, len(sensors))
        for array, sensors in chosen.items()
        if len(sensors) < total
    }
    if not shares:
        return []
    table = pd.DataFrame(shares).fillna(0.0)
    table = table.loc[
        table.sum(axis=1).sort_values(ascending=False, kind="stable").index[:MAX_SENSORS_LISTED]
    ]
    return [Table(table.rename_axis("Sensor").reset_index(), "How often the folds chose each sensor")]
