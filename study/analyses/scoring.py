"""Running one method of a comparison, and turning what it said into metrics."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from enose.core.arrays import Array, Floats, Ints
from enose.core.errors import InputError
from enose.core.evaluation.classes import ClassRates, Roc
from enose.core.evaluation.scores import Score, score
from enose.core.evaluation.trials import Predictions, ask, reseeded
from enose.study.analyses.evaluation import SCORES
from enose.study.analyses.methods import Method
from enose.study.analyses.scored import Scored
from enose.study.analyses.threads import small_data_unremarked


@dataclass
class Result:
    """What one method said, in one part for each fold or pair of domains."""

    method: Method
    permutations: int
    parts: list[Predictions] = field(default_factory=list)
    failure: str = ""
    """Why it could not run."""

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """One of ours that does not suit the data is reported as not run. The user's own stops the run."""
        try:
            with small_data_unremarked():
                yield
        except Exception as error:
            reason = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
            if self.method.is_custom:
                raise InputError(f"{self.method.title} failed. {reason}") from error
            if not isinstance(error, ValueError):
                raise
            self.failure = self.failure or reason

    @cached_property
    def pooled(self) -> Predictions:
        return pool(self.parts)

    @cached_property
    def score(self) -> Score:
        pooled = self.pooled
        return score(pooled.truth, pooled.predicted, pooled.groups, n_permutations=self.permutations)

    @cached_property
    def class_rates(self) -> list[ClassRates]:
        return self.pooled.class_rates()

    @cached_property
    def roc_curves(self) -> list[Roc]:
        return self.pooled.roc_curves()

    @property
    def accuracy(self) -> float:
        """In percent; NaN if it could not run."""
        return np.nan if self.failure else self._accuracy()

    def _accuracy(self) -> float:
        return percent_right(self.pooled)

    def metrics(self) -> dict[str, float]:
        if self.failure:
            return dict.fromkeys(SCORES, np.nan)
        scored = self.score
        shares = scored.accuracy, scored.low, scored.high, scored.spread, scored.balanced_accuracy
        metrics = dict(zip(SCORES, [*(100 * share for share in shares), scored.p_value], strict=True))
        for rates in self.class_rates:
            metrics[f"sensitivity.{rates.label}"] = 100 * rates.sensitivity.value
            metrics[f"specificity.{rates.label}"] = 100 * rates.specificity.value
        return metrics | {f"auc.{curve.label}": curve.auc for curve in self.roc_curves}


def percent_right(predictions: Predictions) -> float:
    return float(100 * np.mean(predictions.predicted == predictions.truth))


def prefixed(prefix: str, metrics: dict[str, float]) -> dict[str, float]:
    return {f"{prefix}.{name}": value for name, value in metrics.items()}


def pool(parts: Sequence[Predictions]) -> Predictions:
    scores = [part.class_scores for part in parts if part.class_scores is not None]
    return Predictions(
        np.concatenate([part.rows for part in parts]),
        np.concatenate([part.truth for part in parts]),
        np.concatenate([part.groups for part in parts]),
        np.hstack([part.predicted for part in parts]),
        parts[0].classes,
        np.vstack(scores) if len(scores) == len(parts) else None,
        parts[0].target_data,
    )


def fit_classifiers(method: Method, features: Floats, labels: Array, draws: int, seed: int) -> list[Any]:
    """One fitted model, or one for each draw of a random method."""
    estimator = make_pipeline(StandardScaler(), method.build()) if method.needs_scaling else method.build()
    models = reseeded(estimator, draws, seed)
    for model in models:
        model.fit(features, labels)
    return models


def predictions(
    models: Sequence[Any], features: Floats, cycles: Scored, rows: Ints, target_data: str = "none"
) -> Predictions:
    """What `models` say of `features`, which are those of the cycles `rows`."""
    classes = np.unique(cycles.labels)
    predicted, scores = ask(models, features, classes)
    if not np.isin(predicted.astype(str), classes).all():
        raise InputError(
            f"It predicts '{np.setdiff1d(predicted.astype(str), classes)[0]}', which is not a class."
        )
    return Predictions(
        rows, cycles.labels[rows], cycles.groups[rows], predicted.astype(str), classes, scores, target_data
    )
