"""`Model`: what `train_model` gives and a model file holds."""

import tomllib
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import xarray as xr

from enose.core.adapt.default import Transfer
from enose.core.arrays import Floats, Ints
from enose.core.errors import InputError
from enose.core.model.classifying import Classifier
from enose.core.model.intake import Intake
from enose.core.model.novelty import Novelty
from enose.core.model.parts import Part
from enose.core.model.quantifying import Quantifier
from enose.core.model.readings import features, fit_repair, mended
from enose.core.model.rule import Rule
from enose.core.readers.recipe import Recipe
from enose.core.recording import scored_cycles, split_groups
from enose.core.repair.default import Repair
from enose.core.schema import validate

UNKNOWN = "unknown"
MOST_LOST = 0.5


@dataclass(frozen=True)
class Concentration:
    ppm: float
    low: float
    high: float
    """A 90 % interval. NaN for an unknown cycle, to which the training errors do not apply."""


@dataclass(frozen=True)
class Prediction:
    label: str
    """A class or "unknown". A model of concentrations alone gives "" or "unknown"."""
    confidence: float
    """The probability that the label is right, if the odour is one of the classes. NaN if there is none."""
    reason: str
    """Why the cycle is unknown."""
    nearest: str
    """The likeliest class, even if the cycle is unknown."""
    unlikeness: float
    """Distance from the training data; above 1 is unknown."""
    lost: float
    """The share of the cycle's values that was missing or faulty."""
    probabilities: dict[str, float]
    concentrations: dict[str, Concentration]


class Model(Part):
    intake: Intake
    label_column: str
    classes: list[str]
    classifier: Classifier | None
    novelty: Novelty
    quantifiers: list[Quantifier]
    curves: Floats
    """Condensed training cycles, from which `Repair` and `Transfer` learn when they are needed."""
    codes: Ints
    """Their classes; −1 for none."""
    unmeasured: dict[str, list[str]] = {}
    """For each class, the gases of which none of its training cycles stated a level."""
    is_adapted: bool = False
    cautions: list[str] = []
    """What anyone who reads its answers should know."""
    provenance: dict[str, str] = {}
    """The training recording's import recipe and scenario, by which new data can be made alike."""

    def predict(self, recording: xr.Dataset) -> list[Prediction]:
        """One answer for each cycle, which does not depend on the other cycles."""
        curves, lost = self.intake.read(recording)
        return self.answers(curves, lost)

    def answers(self, curves: Floats, lost: Floats) -> list[Prediction]:
        """For curves that `intake` has read."""
        curves = self._mended(curves, lost)
        unlikeness = self.novelty.unlikeness(curves)
        shares = self.classifier.probabilities(curves) if self.classifier else np.empty((len(curves), 0))
        estimates = {each.species: np.column_stack(each.estimate(curves)) for each in self.quantifiers}
        return [
            self._answer(shares[row], unlikeness[row], lost[row], {k: v[row] for k, v in estimates.items()})
            for row in range(len(curves))
        ]

    def adapted(self, recording: xr.Dataset) -> Self:
        """A model for the batch, carrier or device of `recording`, whose labels are never read.

        "Unknown" then means unlike those cycles. Concentrations go: nothing ties them to the new scale.
        """
        if self.classifier is None:
            raise InputError(
                "This model gives only concentrations, which cannot be adapted without standards."
            )
        samples, reading = scored_cycles(recording), self.classifier.reading
        curves, lost = self.intake.read(samples)
        is_usable = lost <= MOST_LOST
        if not is_usable.any():
            raise InputError("There is nothing to adapt to: every sample has lost most of its values.")
        target, is_labelled = self._mended(curves, lost)[is_usable], self.codes >= 0
        source = features(self.curves[is_labelled], reading)
        transfer = Transfer().fit(source, self.codes[is_labelled], X_target=features(target, reading))
        if not transfer.adapted_:
            return self._cautioned(f"The model was not adapted. {transfer.held_back_}")
        classifier = Classifier(reading=reading, learner="Transfer", rule=Rule.of(transfer))
        guesses = classifier.probabilities(target).argmax(axis=1)
        guesses, groups = _splittable(guesses, split_groups(samples)[is_usable])
        novelty = Novelty.fit(target, self.novelty.reading, guesses, groups, is_vetted=False)
        changes = {"classifier": classifier, "novelty": novelty, "quantifiers": [], "is_adapted": True}
        changed = self.model_copy(update=changes)
        dropped = " It no longer gives concentrations." if self.quantifiers else ""
        return changed._cautioned(
            f"The model was adapted to {len(target)} unlabelled cycles, so neither its accuracy nor its "
            f"confidence has been validated there.{dropped} {transfer.warning_}".strip()
        )

    @property
    def recipe(self) -> Recipe:
        """How the training logs were imported."""
        return validate(Recipe, tomllib.loads(self.provenance.get("recipe", "")), "The model's recipe")

    @cached_property
    def repair(self) -> Repair:
        """Fitted when a cycle first loses a whole stretch."""
        return fit_repair(self.curves)

    def _cautioned(self, caution: str) -> Self:
        return self.model_copy(update={"cautions": [*self.cautions, caution]})

    def _mended(self, curves: Floats, lost: Floats) -> Floats:
        if not np.isnan(curves).any():
            return curves
        curves = np.where((lost > MOST_LOST)[:, None, None], self.curves[0], curves)  # these get no answer
        return mended(curves, self.repair) if np.isnan(curves).any() else curves

    def _answer(
        self, shares: Floats, unlikeness: float, lost: float, levels: dict[str, Floats]
    ) -> Prediction:
        if lost > MOST_LOST:
            reason = f"{100 * lost:.0f} % of its values are missing or faulty"
            return Prediction(UNKNOWN, np.nan, reason, "", np.nan, float(lost), {}, {})
        is_known = bool(unlikeness <= 1)
        nearest = self.classes[shares.argmax()] if shares.size else ""
        return Prediction(
            label=nearest if is_known else UNKNOWN,
            confidence=float(shares.max()) if is_known and shares.size else np.nan,
            reason="" if is_known else "unlike the training data",
            nearest=nearest,
            unlikeness=float(unlikeness),
            lost=float(lost),
            probabilities=dict(zip(self.classes, shares.tolist(), strict=True)),
            concentrations={
                name: Concentration(*(level * [1, *[1 if is_known else np.nan] * 2]).tolist())
                for name, level in levels.items()
                if name not in self.unmeasured.get(nearest, ())
            },
        )


def _splittable(codes: Ints, groups: Ints) -> tuple[Ints, Ints]:
    """One long log is one group, so single cycles are held out; a few may not even repeat a class."""
    if not has_class_in_two_groups(codes, groups):
        groups = np.arange(len(groups))
    return codes if has_class_in_two_groups(codes, groups) else 0 * codes, groups


def has_class_in_two_groups(codes: Ints, groups: Ints) -> bool:
    return len(np.unique(np.column_stack([codes, groups]), axis=0)) > len(np.unique(codes))
