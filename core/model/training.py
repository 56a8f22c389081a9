"""`train_model`: from a labelled Recording to a model, with an honest account of how well it does."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import xarray as xr

from enose.core.errors import InputError
from enose.core.evaluation.leakage import Audit, audit_leakage
from enose.core.evaluation.scores import Score
from enose.core.model.classifying import Comparison, compare, fit_classifier
from enose.core.model.folds import grouped_folds, whole
from enose.core.model.intake import Intake
from enose.core.model.lessons import lessons_in, usable_cycles
from enose.core.model.model import MOST_LOST, Model
from enose.core.model.novelty import Novelty
from enose.core.model.parts import thinned
from enose.core.model.quantifying import MIN_CYCLES, Quantified, fit_quantifiers
from enose.core.model.readings import suitable_readings
from enose.core.model.shifts import Shift, held_out_domains
from enose.core.progress import Progress, no_progress
from enose.core.readers.recipe import recipe_of
from enose.core.recording import is_simulated
from enose.core.schema import toml_text

MAX_STORED_CYCLES = 5000
# Not the whole scenario: its notification command may hold a secret, and a model must carry no command.
SCENARIO_KEYS = ("protocol", "samples", "simulation", "seed")
SIMULATED = "The model was trained on simulated data."


@dataclass(frozen=True)
class Training:
    model: Model
    n_cycles: int
    comparison: Comparison | None
    """None for a model of concentrations alone, as are `score` and `audit`."""
    score: Score | None
    audit: Audit | None
    shifts: list[Shift]
    quantified: list[Quantified]
    warnings: list[str]


def train_model(
    recording: xr.Dataset,
    *,
    label: str = "label",
    group: str | None = "group",
    channels: Sequence[str] = (),
    exposure: str | None = None,
    concentrations: Sequence[str] = (),
    progress: Progress = no_progress,
) -> Training:
    """Compare pipelines on held-out groups, and fit the best on all samples.

    `label` and `group` name columns; `channels` limits the gas channels. Stated concentrations are learnt
    too, and so are the numeric columns named in `concentrations`.
    """
    progress("Reading the cycles", 0, 1)
    samples, warnings = usable_cycles(recording, label, concentrations)
    kinds = np.unique(samples[label].values.astype(str), return_inverse=True)[1]
    intake = Intake.learn(samples, kinds, channels, exposure)
    if intake.unused and not channels:
        warnings.append(f"Channels left out for being dead in many cycles: {', '.join(intake.unused)}.")
    damaged, lost = intake.read(samples)
    if (is_spoilt := lost > MOST_LOST).all():
        raise InputError("Every cycle has lost most of its values. `enose inspect` shows what is wrong.")
    if is_spoilt.any():
        warnings.append(f"Cycles left out for having lost most of their values: {is_spoilt.sum()}.")
        samples, damaged = samples.isel(cycle=~is_spoilt), damaged[~is_spoilt]
    lessons = lessons_in(samples, label, group, concentrations)
    warnings += lessons.warnings
    curves = whole(damaged)
    if not np.ptp(curves, axis=0).any():
        raise InputError("All cycles have the same values, so there is nothing to learn.")
    readings = suitable_readings(curves, intake.timing)

    comparison = classifier = audit = None
    shifts: list[Shift] = []
    rows = np.flatnonzero(lessons.codes >= 0)
    if rows.size:
        codes, groups = lessons.codes[rows], lessons.groups[rows]
        comparison = compare(
            grouped_folds(damaged[rows], codes, groups),
            readings,
            lessons.classes[codes],
            groups,
            lambda done, total: progress("Comparing pipelines", done, total),
        )
        best = comparison.pipelines[0]
        classifier = fit_classifier(curves[rows], codes, best)
        progress("Checking for shifts and leakage", 0, 1)
        shifts = held_out_domains(damaged[rows], codes, groups, samples["domain"].values[rows], best)
        audited = samples if group else samples.assign_coords(group=("cycle", [""] * len(curves)))
        audit = audit_leakage(audited, label=label, group=group or "group", exposure=exposure)

    quantified: list[Quantified] = []
    if lessons.levels:
        progress("Fitting concentrations", 0, 1)
        folds = grouped_folds(damaged, lessons.codes, lessons.level_groups)
        quantified = fit_quantifiers(curves, folds, readings, lessons.levels)
        if unfitted := set(lessons.levels) - {each.quantifier.species for each in quantified}:
            names = ", ".join(sorted(unfitted))
            warnings.append(
                f"No concentration of {names}: that needs {MIN_CYCLES} cycles, in several groups."
            )
    if not (classifier or quantified):
        raise InputError(" ".join(warnings))

    progress("Setting the limit for unknown odours", 0, 1)
    kept = thinned(lessons.codes, MAX_STORED_CYCLES)
    model = Model(
        intake=intake,
        label_column=label,
        classes=lessons.classes.tolist(),
        classifier=classifier,
        novelty=Novelty.fit(curves, readings[0], lessons.codes, lessons.odour_groups),
        quantifiers=[each.quantifier for each in quantified],
        curves=curves[kept],
        codes=lessons.codes[kept],
        unmeasured=lessons.unmeasured,
        cautions=[SIMULATED] if is_simulated(recording) else [],
        provenance=_provenance(recording),
    )
    score = comparison.held_out.score() if comparison else None
    return Training(model, len(curves), comparison, score, audit, shifts, quantified, warnings)


def _provenance(recording: xr.Dataset) -> dict[str, str]:
    scenario = json.loads(recording.attrs.get("scenario", "{}"))
    return {
        "recipe": toml_text(recipe_of(recording).for_new_logs()),
        "scenario": json.dumps(
            {key: scenario[key] for key in SCENARIO_KEYS if scenario.get(key) is not None}
        ),
    }
