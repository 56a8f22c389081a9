"""How like the rig a twin is, judged on groups that it was not fitted to."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier

from enose.core.adapt.default import Transfer
from enose.core.arrays import Array, Floats, Mask
from enose.core.evaluation.splits import group_folds
from enose.core.features.table import FeatureTable
from enose.core.features.windows import divide, window_means
from enose.core.progress import Progress, no_progress
from enose.core.recording import split_groups
from enose.sim.twin.fitting import fit_twin, spread_like
from enose.sim.twin.observed import Observed
from enose.sim.twin.twin import Twin

MOST_CURVE_RATIO, MOST_ACCURACY_GAP, MOST_SPREAD_RATIO = 1.1, 0.05, 1.5
WINDOWS = 8
TREES = 60


@dataclass(frozen=True)
class HeldOut:
    """Errors are root mean squares over held-out cycles. Arrays have a value for each responding channel."""

    folds: int
    cycles: int
    """Those whose kind was also among the training cycles."""
    real_error: Array
    """From the training cycles' mean."""
    twin_error: Array
    """From the twin's mean."""
    real_spread: Array
    twin_spread: Array
    real_accuracy: float | None
    """Of a classifier trained on the training cycles. None with one class."""
    twin_accuracy: float | None
    told_apart: float
    """The accuracy of a classifier that is trained to tell real cycles from the twin's. Chance is a half."""

    @property
    def curve_ratios(self) -> Floats:
        return divide(self.twin_error, self.real_error)

    @property
    def curve_ratio(self) -> float:
        """Over all channels, each in units of its real error."""
        return float(np.sqrt(np.nanmean(self.curve_ratios**2)))

    @property
    def spread_ratios(self) -> Floats:
        return divide(self.twin_spread, self.real_spread)


class Fold(NamedTuple):
    """`known` and `unseen` have the channels that are `alive` in the training cycles."""

    known: Observed
    unseen: Observed
    alive: Mask
    unseen_groups: Array
    twin: Twin
    seed: int


def fit_folds(observed: Observed, count: int, progress: Progress = no_progress, seed: int = 0) -> list[Fold]:
    """A twin of each fold's training cycles. None at all if no kind was recorded in two groups."""
    gas, groups = observed.channels(observed.responds), split_groups(observed.recording)
    if not count or len(np.unique(np.column_stack([gas.kind_of, groups]), axis=0)) == len(gas.kinds):
        return []
    splits, folds = group_folds(gas.kind_of, groups, count, seed), []
    for done, (training, test) in enumerate(splits):
        progress("Fitting to each fold's training groups", done, len(splits))
        if (alive := gas.cycles(training).responds).any():
            known, unseen = (gas.cycles(rows).channels(alive) for rows in (training, test))
            folds.append(Fold(known, unseen, alive, groups[test], fit_twin(known), seed * count + done))
    return folds


def held_out(folds: list[Fold]) -> HeldOut | None:
    if not folds:
        return None
    sums, hits, pairs = np.zeros((5, len(folds[0].alive))), [], []
    for known, unseen, alive, groups, twin, seed in folds:
        simulated = twin.simulate(seed)
        sums[:, alive] += _squares(known, simulated, unseen)
        hits += _hits(known, simulated, unseen)
        pairs += _pairs(simulated, unseen, groups, alive)
    if not pairs:
        return None
    real_error, twin_error, real_spread, twin_spread = np.sqrt(divide(sums[1:], sums[0]))
    errors = real_error, twin_error, real_spread, twin_spread
    real_accuracy, twin_accuracy = (
        np.concatenate(hits, axis=1).mean(axis=1).tolist() if hits else (None, None)
    )
    return HeldOut(len(folds), len(pairs), *errors, real_accuracy, twin_accuracy, _told_apart(pairs))


def _squares(known: Observed, twin: Observed, unseen: Observed) -> Array:
    """[5, channel]: the count of values, then the sums of squares behind the errors and the spreads."""
    sums = np.zeros((5, known.signal.shape[2]))
    for place, kind in enumerate(known.kinds):
        if kind in unseen.kinds:
            cycles = unseen.cycles_of(unseen.kinds.index(kind))
            from_real, from_twin = (cycles - known.means[place]) ** 2, (cycles - twin.means[place]) ** 2
            # A new cycle is farther from a mean of few groups than from the true mean.
            spread = from_real / (1 + 1 / known.group_counts[place])
            terms = (1, from_real, from_twin, spread, twin.cycles_of(place).var(axis=0, ddof=1, dtype=float))
            sums += [np.where(np.isfinite(from_real), term, 0).sum(axis=(0, 1)) for term in terms]
    return sums


def _common_frames(*real: Observed) -> int:
    """What nearly all real cycles last, so that a cycle's length tells nothing."""
    return max(int(np.quantile(np.concatenate([each.recording["length"].values for each in real]), 0.05)), 4)


def _levels(cycles: Array) -> Floats:
    return window_means(cycles, WINDOWS).reshape(len(cycles), -1)


def _hits(known: Observed, twin: Observed, unseen: Observed) -> list[Array]:
    """[2, cycle]: whether the default classifier is right, trained on the real cycles and on the twin's."""
    if len({kind.label for kind in known.kinds}) < 2:
        return []
    frames, hits = _common_frames(known, unseen), []
    for teacher in (known, twin):
        count = len(teacher.signal)
        levels = np.concatenate([_levels(each.signal[:, :frames]) for each in (teacher, unseen)])
        table = FeatureTable(levels, []).filled(slice(count))
        rows = np.arange(count) if teacher is known else _in_real_proportions(twin, known)
        model = Transfer().fit(table[rows], teacher.recording["label"].values[rows])
        hits.append(model.predict(table[count:]) == unseen.recording["label"].values)
    return [np.array(hits)]


def _in_real_proportions(twin: Observed, real: Observed) -> Array:
    shares = np.bincount(real.kind_of) / np.bincount(real.kind_of).max()
    of_kinds = (np.flatnonzero(twin.kind_of == kind) for kind in range(len(shares)))
    return np.concatenate(
        [rows[: max(round(share * len(rows)), 2)] for rows, share in zip(of_kinds, shares, strict=True)]
    )


def _pairs(twin: Observed, unseen: Observed, groups: Array, alive: Mask) -> list[tuple[Array, int]]:
    """Each held-out cycle and a twin's cycle with the same kind and gaps, as features, with its group."""
    pairs = []
    for place, kind in enumerate(unseen.kinds):
        if kind in twin.kinds:
            rows = np.flatnonzero(unseen.kind_of == place)
            for row, made in zip(rows, twin.cycles_of(twin.kinds.index(kind)), strict=False):
                real = unseen.signal[row]
                both = np.full((2, len(real), len(alive)), np.nan)
                both[..., alive] = real, np.where(np.isnan(real), np.nan, made)
                roughness = window_means(np.abs(np.diff(both, 2, axis=1)), 2).reshape(2, -1)
                pairs.append((np.hstack([_levels(both), roughness]), int(groups[row])))
    return pairs


def _told_apart(pairs: list[tuple[Array, int]]) -> float:
    table = FeatureTable(np.concatenate([features for features, _ in pairs]), []).filled()
    is_twin, groups = np.tile([0, 1], len(pairs)), np.repeat([group for _, group in pairs], 2)
    if len(np.unique(groups)) < 2:
        return float("nan")
    right = 0
    for training, test in group_folds(is_twin, groups):
        forest = ExtraTreesClassifier(TREES, random_state=0).fit(table[training], is_twin[training])
        right += (forest.predict(table[test]) == is_twin[test]).sum()
    return float(right / len(is_twin))


@dataclass(frozen=True)
class Likeness:
    """The final twin beside the cycles that it was fitted to. Both have the responding channels."""

    real: Observed
    twin: Observed

    @property
    def misfits(self) -> Array:
        """[kind, channel]: the root mean square gap between the mean curves."""
        squares = np.nan_to_num((self.twin.means - self.real.means) ** 2) * self.real.counts
        return np.sqrt(divide(squares.sum(axis=1), self.real.counts.sum(axis=1)))

    @property
    def misfit_shares(self) -> Floats:
        """[channel]: that gap as a share of the range of the mean curves."""
        means = self.real.means
        spans = np.nanmax(means, axis=(0, 1)) - np.nanmin(means, axis=(0, 1))
        return divide(np.sqrt(np.nanmean(self.misfits**2, axis=0)), spans)

    @property
    def is_beyond_chance(self) -> Mask:
        """[channel]: the gap would add more than the allowed share to the error on a new cycle."""
        allowed = MOST_CURVE_RATIO**2 - 1 + np.mean(1 / self.real.group_counts)
        return np.asarray(~(np.nanmean(self.misfits**2, axis=0) <= allowed * self.real.spread**2))

    @property
    def spread_ratios(self) -> Floats:
        return divide(spread_like(self.real, self.twin.variances), self.real.spread)


def likeness(twin: Twin) -> Likeness:
    observed = twin.parts.observed
    return Likeness(observed.channels(observed.responds), twin.simulate())
