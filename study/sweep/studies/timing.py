"""The shortest exposure and purge that keep the accuracy and bound carry-over."""

import math
import statistics
from dataclasses import replace
from typing import Any

import pandas as pd
import tomli_w

from enose.core.errors import InputError
from enose.rig.protocol import Protocol, Step
from enose.study.analyses.folds import make_folds
from enose.study.figures.comparison import ACCURACY
from enose.study.figures.lines import line_figure
from enose.study.preflight import Setup
from enose.study.report.blocks import Block, Code, Figure, Paragraph
from enose.study.rig_file import RigFile
from enose.study.sweep.effects import spaced
from enose.study.sweep.store import Measured
from enose.study.sweep.studies import advising
from enose.study.sweep.studies.carry_over import carry_over
from enose.study.sweep.studies.measuring import accuracy_row, chance, held_out, scored
from enose.study.sweep.studies.settings import TimingStudy
from enose.study.sweep.summary import Advice, Runs, with_interval
from enose.study.sweep.trial import Trial

FACTORS = ["exposure_factor", "purge_factor"]
EXPOSURE, PURGE, CARRY_OVER = "Exposure (s)", "Purge (s)", "Carry-over, per cent"


def retimed(setup: Setup | Trial, exposure_factor: float, purge_factor: float) -> Protocol:
    """The purge is all from the last exposure to the next cycle. A protocol that has none is given one."""
    protocol, rig_file = setup.scenario.protocol, setup.rig_file
    assert protocol is not None
    assert isinstance(rig_file, RigFile)
    steps = list(protocol.steps)
    if not (exposures := [place for place, step in enumerate(steps) if step.route == "sample"]):
        raise InputError('No step of the protocol has route = "sample", so there is no exposure to time.')
    if exposures[-1] == len(steps) - 1 and not waited_s(protocol):
        steps.append(
            Step(name="purge", duration_s=exposure_s(protocol), flow_sccm=protocol.standby.flow_sccm)
        )
    for place, step in enumerate(steps):
        if place in exposures or place > exposures[-1]:
            factor = exposure_factor if place in exposures else purge_factor
            frames = max(1, round(step.duration_s * factor * rig_file.rate_hz))
            steps[place] = step.model_copy(
                update={"duration_s": round(frames / rig_file.rate_hz, 6), "until_stable": None}
            )
    rest_s = float(math.ceil(purge_factor * waited_s(protocol))) or protocol.rest_s
    return protocol.model_copy(update={"steps": tuple(steps), "rest_s": rest_s})


def waited_s(protocol: Protocol) -> float:
    """The rest between cycles, if the rig spends it purging."""
    return 0.0 if protocol.overlap_rest else protocol.rest_s


def purge_s(protocol: Protocol) -> float:
    return waited_s(protocol) + (protocol.purge_s if protocol.steps[-1].route == "bypass" else 0.0)


def cycle_s(protocol: Protocol) -> float:
    return waited_s(protocol) + protocol.cycle_s


def exposure_s(protocol: Protocol) -> float:
    return sum(step.duration_s for step in protocol.steps if step.route == "sample")


def measure(study: TimingStudy, trial: Trial) -> Measured:
    protocol = retimed(trial, **trial.study_point)
    trial = trial.changed(protocol=protocol)
    cycles = scored(trial, trial.recording())
    folds = make_folds(cycles, cycles.settings, trial.seed)  # type: ignore[arg-type]
    percent, sensor = carry_over(trial)
    row = accuracy_row([held_out(study, cycles, split, trial.seed) for split in folds.splits])
    row |= {"carry_over_percent": percent, "exposure_s": exposure_s(protocol), "purge_s": purge_s(protocol)}
    details = {
        "chance": chance(cycles.labels),
        "held_out": folds.held_out,
        "sensor": sensor,
        **trial.study_point,
    }
    return Measured(rows=[row], details=details, cautions=folds.cautions)


def advise(study: TimingStudy, setup: Setup, runs: Runs) -> Advice:
    reference = advising.accuracy_by_seed(runs, exposure_factor=1, purge_factor=1)
    # Short steps round to whole frames, so two factors may give one time.
    runs = replace(runs, rows=runs.rows.rename(columns={"exposure_s": EXPOSURE, "purge_s": PURGE}))
    times = [EXPOSURE, PURGE]
    means, carried = advising.against(runs, times, reference), runs.mean("carry_over_percent", times)
    means = means.assign(carried=carried["Mean"], total_s=means[EXPOSURE] + means[PURGE])
    means[FACTORS] = runs.rows.groupby(times, sort=False)[FACTORS].first().to_numpy()
    bounded = means[means["carried"] <= study.carry_over_percent]
    good = bounded[advising.holds_with_all_above(bounded[times], bounded["Lost"] <= study.tolerance)]
    present = retimed(setup, 1, 1)
    now = means[(means[EXPOSURE] == exposure_s(present)) & (means[PURGE] == purge_s(present))]
    findings = [f"At present: {_in_words(row)}." for _, row in now.iterrows()]
    tables = [
        advising.cross_table(each, EXPOSURE, PURGE, "{:g} s", f"{title} by length of purge")
        for each, title in ((means, ACCURACY), (carried, "Carry-over (%)"))
    ]
    method = Paragraph(
        f"Each timing is simulated afresh, and {study.classifier.resolve().title} is scored on "
        f"{runs.details[0]['held_out']}. "
        "Carry-over is what is left of one response when the next exposure begins, "
        "as a share of that sensor's largest response, for the worst class and sensor. "
        "The baseline is kept as "
        "it is. A rest that the rig waits out between cycles counts as purge."
    )
    blocks: list[Block] = [*_figures(study, runs, means, carried, float(reference.mean())), *tables, method]
    if good.empty:
        kept = means[means["Lost"] <= study.tolerance]
        row = (means if kept.empty else kept).sort_values("carried", kind="stable").iloc[0]
        verdict = (
            "No timing that was tried both keeps the accuracy and holds carry-over to "
            f"{study.carry_over_percent:g} %. "
            f"The closest is {_in_words(row)}."
        )
        findings += [
            _worst_sensor(runs, row),
            "Try longer study.purges, more flow, or a higher study.carry_over_percent.",
        ]
        return advising.unless_near_chance(
            Advice(verdict, "caution", findings, tables, blocks), reference.mean(), runs
        )
    row = good.sort_values(["total_s", "Lost"], kind="stable").iloc[0]
    advised = retimed(setup, *row[FACTORS])
    verdict = (
        f"Expose for {row[EXPOSURE]:.4g} s and purge for {row[PURGE]:.4g} s: "
        "the shortest timing tried that stays within "
        f"{study.tolerance:g} points of the present accuracy, "
        f"with at most {study.carry_over_percent:g} % carry-over."
    )
    findings += [
        f"Recommended: {_in_words(row)}. "
        f"A cycle takes {cycle_s(advised):,.0f} s in place of {cycle_s(present):,.0f} s.",
        _worst_sensor(runs, row),
        *advising.doubt(row, study.tolerance),
    ]
    if row[EXPOSURE] == means[EXPOSURE].min():
        findings.append("That is the shortest exposure tried. Smaller study.exposures may do too.")
    tables_of = {"protocol": advised.model_dump(mode="json", exclude_defaults=True)}
    choice = {"exposure_s": row[EXPOSURE], "purge_s": row[PURGE]}
    advice = Advice(
        verdict,
        "good",
        findings,
        tables,
        [
            *blocks,
            Paragraph("The recommended protocol, for a scenario file:"),
            Code(tomli_w.dumps(tables_of)),
        ],
        choice,
    )
    return advising.unless_near_chance(advice, reference.mean(), runs)


def _in_words(row: Any) -> str:
    return (
        f"{row[EXPOSURE]:.4g} s of exposure and {row[PURGE]:.4g} s of purge, with an accuracy of "
        f"{with_interval(row)} and {row['carried']:.2g} % carry-over"
    )


def _worst_sensor(runs: Runs, row: Any) -> str:
    there = [each["sensor"] for each in runs.details if all(each[key] == row[key] for key in FACTORS)]
    return f"The slowest sensor to recover is {statistics.mode(there)}."


def _figures(
    study: TimingStudy, runs: Runs, means: pd.DataFrame, carried: pd.DataFrame, now: float
) -> list[Figure]:
    def lines(rows: pd.DataFrame, y: str) -> pd.DataFrame:
        named = rows.assign(
            Exposure=rows[EXPOSURE].map("{:.4g} s of exposure".format), Low=rows["Low"].clip(0)
        )
        return spaced(named, PURGE)[[PURGE, "Exposure", "Mean", "Low", "High"]].rename(columns={"Mean": y})

    return [
        line_figure(
            lines(means, ACCURACY),
            f"Accuracy against the purge. {runs.intervals_in_words}",
            name="timing-accuracy",
            x=PURGE,
            y=ACCURACY,
            series="Exposure",
            levels={"accuracy to keep": now - study.tolerance},
        ),
        line_figure(
            lines(carried, CARRY_OVER),
            f"Carry-over against the purge. {runs.intervals_in_words}",
            name="timing-carry-over",
            x=PURGE,
            y=CARRY_OVER,
            series="Exposure",
            levels={"limit": study.carry_over_percent},
        ),
    ]
