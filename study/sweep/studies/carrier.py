"""The background strength at which each transfer method fails."""

import numpy as np
import pandas as pd

from enose.core.wording import listed
from enose.study.analyses.methods import Method
from enose.study.concluding import analyse
from enose.study.figures.comparison import ACCURACY
from enose.study.figures.lines import line_figure
from enose.study.preflight import Setup
from enose.study.report.blocks import Block, Paragraph, Table
from enose.study.sweep.effects import MAX_LINES, spaced
from enose.study.sweep.store import Measured
from enose.study.sweep.studies import advising
from enose.study.sweep.studies.background import with_background
from enose.study.sweep.studies.measuring import analysis_of
from enose.study.sweep.studies.settings import CarrierStudy
from enose.study.sweep.summary import Advice, Runs, with_interval
from enose.study.sweep.trial import Trial

CEILING = "within_target"
CEILING_TITLE = "ELM trained in the target"
STRENGTH = "Strength of the background (×)"


def measure(study: CarrierStudy, trial: Trial) -> Measured:
    trial, recording, background = with_background(study, trial, trial.study_point["strength"])
    settings = analysis_of(trial.scenario)
    outcome = analyse(trial.changed(analyses=(settings,)).scenario, recording, trial.seed)
    metrics = {name.removeprefix(f"{settings.prefix}."): value for name, value in outcome.metrics.items()}
    scores = ("accuracy", "accuracy_low", "accuracy_high")
    rows = [
        {"method": method} | {score: metrics.get(f"{method}.{score}", np.nan) for score in scores}
        for method in (*settings.rows, CEILING)
    ]
    return Measured(rows=rows, details={"chance": metrics["chance"], "background": background})


def advise(study: CarrierStudy, setup: Setup, runs: Runs) -> Advice:
    methods: dict[str, Method] = analysis_of(setup.scenario).rows
    titles = {name: method.label for name, method in methods.items()} | {CEILING: CEILING_TITLE}
    means = runs.mean("accuracy", ["method", "strength"]).dropna(subset="Mean")
    start = means.loc[
        (means["strength"] == means["strength"].min()) & (means["method"] != CEILING), "Mean"
    ].max()
    bar = start - study.tolerance
    limits = {}
    for name, rows in means.groupby("method", sort=False):
        held, failed = advising.last_that_holds(rows["strength"].tolist(), (rows["Mean"] >= bar).tolist())
        there = rows[rows["strength"] == (failed if held is None else held)].iloc[0]
        limits[name] = {
            "held": held,
            "failed": failed,
            "Mean": there["Mean"],
            "text": with_interval(there, ""),
        }
    found = pd.DataFrame.from_dict(limits, orient="index").astype({"held": float, "failed": float})
    ranked = found.sort_values(["held", "Mean"], ascending=False, kind="stable")

    def best(is_guided: bool) -> str | None:
        names = [name for name in ranked.dropna(subset="held").index if name in methods]
        return next((name for name in names if methods[name].is_guided == is_guided), None)

    def reach(name: str) -> str:
        held, failed = limits[name]["held"], limits[name]["failed"]
        if held is None:
            return f"is below {bar:.0f} % from the start"
        if held == 0 and failed:
            return f"fails at {failed:g}×, the weakest background tried"
        return f"holds up to {held:g}×" + (
            ", the most tried" if failed is None else f" and fails at {failed:g}×"
        )

    free, guided = best(False), best(True)
    verdict = (
        f"Without target labels use {titles[free]}, which {reach(free)}."
        if free
        else "Target labels are needed."
    )
    if guided:
        verdict += f" With labelled cycles, {titles[guided]} {reach(guided)}."
    findings = [
        f"A method holds while it scores {bar:.0f} % or more: "
        f"within {study.tolerance:g} points of the best at the start.",
        *(f"{titles[name]} {reach(name)}." for name in ("none", CEILING) if name in limits and name != free),
        runs.details[0]["background"],
    ]
    if absent := [title for name, title in titles.items() if name not in limits]:
        findings.append(f"Could not run on these samples: {listed(absent)}.")
    columns = {
        "Method": [titles[name] for name in ranked.index],
        "Holds up to (×)": ranked["held"].map("{:g}".format, na_action="ignore").fillna(""),
        "Accuracy there (%)": ranked["text"].where(ranked["held"].notna(), ""),
        "Fails at (×)": ranked["failed"].map("{:g}".format, na_action="ignore").fillna(""),
    }
    table = Table(pd.DataFrame(columns), f"The background at which each method falls below {bar:.0f} %")
    is_free = means["method"].map(lambda name: name in methods and not methods[name].is_guided)
    levels = {"accuracy to hold": bar, "chance": float(np.mean([each["chance"] for each in runs.details]))}
    blocks: list[Block] = []
    for kind, rows in (("without", means[is_free]), ("with", means[~is_free])):
        names = list(rows["method"].unique())
        for first in range(0, len(names), MAX_LINES):
            part = spaced(rows[rows["method"].isin(names[first : first + MAX_LINES])], "strength")
            part = part.assign(method=part["method"].map(titles))
            blocks.append(
                line_figure(
                    part.rename(columns={"Mean": ACCURACY, "strength": STRENGTH}),
                    f"Methods {kind} target labels. {runs.intervals_in_words}",
                    name=f"carrier-{kind}-labels-{first + 1}",
                    x=STRENGTH,
                    y=ACCURACY,
                    series="method",
                    levels=levels,
                )
            )
    ceiling = Paragraph(
        f"A number in brackets counts the target cycles that a method is given. '{CEILING_TITLE}' is "
        "cross-validated there with all labels: where it fails too, the background hides the classes."
    )
    choice = {"without_labels": free, "with_labels": guided, "holds_up_to": found["held"].to_dict()}
    return advising.unless_near_chance(
        Advice(verdict, "good", findings, [table], [*blocks, table, ceiling], choice), start, runs
    )
