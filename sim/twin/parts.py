"""Everything that a fit finds, in the terms of the fit."""

from dataclasses import dataclass
from typing import NamedTuple

from enose.core.arrays import Array
from enose.sim.twin.noise import Noise
from enose.sim.twin.observed import Observed
from enose.sim.twin.shapes import Shapes
from enose.sim.twin.solver import Values
from enose.sim.twin.variation import Variation


class Drift(NamedTuple):
    """Each has a value for each responding channel."""

    baseline: Array
    """Per root day."""
    sensitivity: Array
    left: Values
    """Factors on the variation, for the part of it that drift makes in the course of the twin's run."""


@dataclass(frozen=True)
class Parts:
    observed: Observed
    """With all its channels. `shapes` and `variation` have only those that respond."""
    shapes: Shapes
    variation: Variation
    noise: Noise
    resolutions: Array
    drift: Drift | None = None
