"""A fit to every kind's mean curve."""

from dataclasses import dataclass, replace

import numpy as np

from enose.core.arrays import Array
from enose.sim.twin.bench import Bench
from enose.sim.twin.solver import Prior, Problem, Values, solve

LEAST_ERROR_OF_RANGE = 2e-4


@dataclass(frozen=True)
class Shapes:
    """A fit to the curves `target`, which are [kind, point, channel]."""

    bench: Bench
    target: Array
    trust: Array
    """Each point's weight, before its channel's error is known."""
    priors: dict[str, Prior]
    values: Values

    @property
    def errors(self) -> Array:
        """[channel]: the root mean square of the misfit."""
        squares = ((self.bench.curves(self.values) - self.target) * self.trust) ** 2
        errors = np.sqrt(squares.sum(axis=(0, 1)) / np.maximum((self.trust**2).sum(axis=(0, 1)), 1e-9))
        return np.asarray(np.maximum(errors, LEAST_ERROR_OF_RANGE * self._ranges))

    @property
    def score(self) -> float:
        """Lower is better. A channel that is fitted to within its noise does not outvote the others."""
        return float(np.exp(np.log(self.errors / self._ranges + 1e-3).mean()))

    @property
    def problem(self) -> Problem:
        return Problem(self.bench.curves, self.target, self.trust / self.errors, self.priors)

    def solved(self, iterations: int, **more: Prior) -> "Shapes":
        problem = replace(self.problem, priors=self.priors | more)
        return replace(self, priors=problem.priors, values=solve(problem, self.values, iterations))

    @property
    def _ranges(self) -> Array:
        known = np.where(self.trust > 0, self.target, np.nan)
        return np.asarray(
            np.maximum(np.nanmax(known, (0, 1)) - np.nanmin(known, (0, 1)), 1e-6 * self.bench.readout.top)
        )
