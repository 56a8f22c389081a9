"""The report of a check."""

import numpy as np
import pandas as pd

from enose.core.wording import listed
from enose.rig.health.channels import GLITCHES, HUM, NOISE
from enose.rig.health.comparison import response_ratios
from enose.rig.health.references import References
from enose.rig.health.trace import Trace
from enose.study.checkup.outcome import Checkup
from enose.study.figures.checkup import check_ripples, check_traces
from enose.study.report.blocks import Block, Page, Paragraph, Section, Table, Tone, folded
from enose.study.report.verdicts import checks_table, overall_tone


def checkup_page(checkup: Checkup) -> Page:
    trace, references = checkup.trace, checkup.references
    alarms: list[Block] = [Paragraph(f"{alarm.name}. {alarm.note}", "bad") for alarm in checkup.failures]
    sections = [Section("What to look at", alarms)] if alarms else []
    sections.append(Section("Checks", [checks_table(checkup.checks)]))
    named = {name: alarm.name for alarm in checkup.failures for name in alarm.channels}
    if trace:
        table = _channel_table(trace, references, named)
        figures = [check_traces(trace, references.traces, list(named))]
        if restless := [name for name, check in named.items() if check in (GLITCHES, NOISE, HUM)]:
            figures.append(check_ripples(trace, restless))
        sections.append(Section("Channels", [*figures, *folded("Each channel's figures", [table])]))
    settings = pd.DataFrame(
        [(key, str(value) if value not in ((), {}, "") else "–") for key, value in checkup.settings],
        columns=["Key", "Value"],
    )
    sections.append(Section("Routine", folded("Settings and limits", [Table(settings)])))
    return Page(
        f"Check of {checkup.rig}",
        _subtitle(checkup),
        checkup.verdict,
        overall_tone(checkup.checks),
        sections,
        checkup.simulated,
        [f"Injected: {fault}." for fault in checkup.injected],
    )


def _subtitle(checkup: Checkup) -> str:
    sample = f"With {checkup.settings.sample}" if checkup.settings.sample else "With no sample"
    if (strength := checkup.settings.strength) not in (None, 1):
        sample += f" at {strength:g} times the rig's usual level"
    names = listed([path.resolve().name for path in checkup.reference_paths], 3)
    against = f"against {'the twin ' * checkup.references.is_twin}{names}" if names else "and no reference"
    if checkup.trace is None or checkup.simulated:
        return f"{sample}, {against}."
    started = pd.Timestamp(checkup.trace.recording["started_at"].values[0])
    return f"{started:%Y-%m-%d %H:%M} UTC. {sample}, {against}."


def _channel_table(trace: Trace, references: References, named: dict[str, str]) -> Table:
    columns = {"Channel": trace.names, "Unit": trace.units, "Baseline": trace.baseline}
    if references.traces:
        columns["Reference's baseline"] = np.median(references.baselines, axis=0)
    columns["Noise (rms)"] = trace.noise
    if trace.has_sample:
        columns["Response"] = trace.response_as_read
        if references.traces:
            columns["Of the reference's (%)"] = 100 * response_ratios(trace, references)
    rows = pd.DataFrame(columns)
    if named:
        rows["Failed"] = [named.get(name, "") for name in trace.names]
    tones: list[Tone | None] = ["bad" if name in named else None for name in trace.names]
    return Table(rows, "A response that is too weak in the reference is not compared.", tones)
