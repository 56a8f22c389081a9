"""How much loss each repair can take."""

from dataclasses import replace

import pandas as pd

from enose.core.recording import is_simulated
from enose.core.wording import listed
from enose.study.analyses.repair.settings import CLEAN
from enose.study.concluding import analyse
from enose.study.figures.comparison import ACCURACY
from enose.study.figures.lines import line_figure
from enose.study.preflight import Setup
from enose.study.report.blocks import Block, Paragraph, Table
from enose.study.sweep.store import Measured
from enose.study.sweep.studies import advising
from enose.study.sweep.studies.measuring import analysis_of
from enose.study.sweep.studies.settings import LossStudy
from enose.study.sweep.summary import Advice, Runs
from enose.study.sweep.trial import Trial

SCORES = ("accuracy", "accuracy_low", "accuracy_high", "rms")
WORDING = {
    "loss": ("Lost in blocks (%)", "{:g} % lost in blocks"),
    "outage": ("Lost in one stretch (%)", "{:g} % lost in one stretch"),
    "dead": ("Dead channels", "{:g} dead channel(s)"),
    "occlusion": ("Hidden (%)", "{:g} % hidden"),
    "noise": ("Noise (σ)", "{:g} σ of noise"),
}


def measure(study: LossStudy, trial: Trial) -> Measured:
    settings, recording = analysis_of(trial.scenario), trial.recording()
    outcome = analyse(trial.changed(analyses=(settings,)).scenario, recording, trial.seed)
    metrics = {name.removeprefix(f"{settings.prefix}."): value for name, value in outcome.metrics.items()}
    conditions = [
        (CLEAN, CLEAN, 0.0),
        *((c.name, c.kind, c.amount) for c in trial.scenario.damage.conditions),
    ]
    rows = [
        {"method": method, "damage_kind": kind, "amount": amount}
        | {score: metrics[f"{method}.{name}.{score}"] for score in SCORES}
        for method in settings.rows
        for name, kind, amount in conditions
    ]
    return Measured(
        rows=rows,
        details={"chance": metrics["chance"]},
        cautions=outcome.cautions,
        simulated=is_simulated(recording),
    )


def advise(study: LossStudy, setup: Setup, runs: Runs) -> Advice:
    titles = {name: method.label for name, method in analysis_of(setup.scenario).rows.items()}
    clean = advising.accuracy_by_seed(runs, method="none", damage_kind=CLEAN)
    means = advising.against(runs, study.levels, clean).assign(rms=runs.mean("rms", study.levels)["Mean"])
    kinds = [kind for kind in means["damage_kind"].unique() if kind != CLEAN]
    ran = [name for name in titles if means.loc[means["method"] == name, "Mean"].notna().any()]
    limits = pd.DataFrame(0.0, ran, kinds)
    for (method, kind), rows in means[means["damage_kind"] != CLEAN].groupby(["method", "damage_kind"]):
        if method in ran:
            held, _ = advising.last_that_holds(
                rows["amount"].tolist(), (rows["Lost"] <= study.tolerance).tolist()
            )
            limits.loc[method, kind] = held or 0.0
    most = means.groupby("damage_kind")["amount"].max()[kinds]
    damaged = means[means["damage_kind"] != CLEAN].groupby("method")["Mean"].mean()
    ranks = pd.DataFrame(
        {"taken": -(limits / most).sum(axis=1), "rms": means.groupby("method")["rms"].mean()[ran]}
    )
    # Of those that take the most, the most accurate; and if that is close, the one with the least error.
    tied = damaged[ranks.index[ranks["taken"] == ranks["taken"].min()]]
    best = str(
        ranks.loc[tied.index[tied >= tied.max() - study.tolerance], "rms"].sort_values(kind="stable").index[0]
    )

    def takes(method: str) -> str:
        parts = [WORDING[kind][1].format(level) for kind, level in limits.loc[method].items() if level]
        return listed(parts, last="or") or "none of the damage that was tried"

    aim = f"within {study.tolerance:g} points of the {clean.mean():.1f} % on undamaged cycles"
    verdict = f"Use {titles[best]}: it stays {aim} with up to {takes(best)}."
    if best == "none":
        verdict = (
            f"No repair takes more than the classifier alone, which stays {aim} with up to {takes(best)}."
        )
    if not limits.to_numpy().any():
        verdict = f"No method stays {aim} at any level of damage that was tried."
    findings = [f"{titles[method]} takes {takes(method)}." for method in ran if method not in (best, "none")]
    findings.append(f"Unrepaired, the classifier takes {takes('none')}.")
    findings += [
        f"{titles[method]} takes as much as {titles[best]}, and averages {damaged[method]:.1f} % on "
        f"damaged cycles against {damaged[best]:.1f} %. "
        f"Its error is {ranks.at[method, 'rms']:.2g} σ against {ranks.at[best, 'rms']:.2g} σ."
        for method in ran
        if method != best and ranks.at[method, "taken"] == ranks.at[best, "taken"] < 0
    ]
    findings += [f"{titles[method]} could not run on these data." for method in titles if method not in ran]
    shown = limits.apply(lambda levels: [_limit(level, most[levels.name]) for level in levels])
    shown = (
        shown.rename(index=titles, columns=lambda kind: WORDING[kind][0]).rename_axis("Method").reset_index()
    )
    table = Table(shown, f"The most damage that costs at most {study.tolerance:g} points")
    blocks: list[Block] = [
        table,
        *(
            block
            for kind in kinds
            for block in _evidence(runs, kind, titles, ran, clean.mean() - study.tolerance)
        ),
    ]
    blocks.append(
        Paragraph("Test cycles are damaged, mended, and named by a classifier trained on undamaged ones.")
    )
    choice = {"method": best, "takes": limits.to_dict("index")} if limits.to_numpy().any() else {}
    advice = Advice(verdict, "good" if choice else "caution", findings, [table], blocks, choice)
    return advising.unless_near_chance(advice, clean.mean(), runs)


def _limit(level: float, most: float) -> str:
    return f"{level:g}, the most tried" if level == most else f"{level:g}" if level else "none"


def _evidence(runs: Runs, kind: str, titles: dict[str, str], ran: list[str], to_keep: float) -> list[Block]:
    x, rows = WORDING[kind][0], runs.rows
    rows = rows[rows["damage_kind"].isin([CLEAN, kind]) & rows["method"].isin(ran)]
    runs = replace(runs, rows=rows.assign(Method=rows["method"].map(titles)).rename(columns={"amount": x}))
    accuracy = runs.mean("accuracy", ["Method", x]).rename(columns={"Mean": ACCURACY})
    error = runs.mean("rms", ["Method", x]).pivot(index="Method", columns=x, values="Mean")
    error = error.loc[[titles[name] for name in ran]].rename(columns="{:g}".format).rename_axis(columns=None)
    return [
        line_figure(
            accuracy,
            f"Accuracy after repair. {runs.intervals_in_words}",
            name=f"{kind}-accuracy",
            x=x,
            y=ACCURACY,
            series="Method",
            levels={"accuracy to keep": to_keep},
        ),
        Table(error.reset_index(), f"{x}: the RMS error after repair, in each channel's standard deviations"),
    ]
