"""The good runs that a check is compared with."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from enose.core.arrays import Floats, Mask
from enose.rig.health.settings import EMPTY, LOADED
from enose.rig.health.trace import Trace

TWIN_SLACK = 2.0
TWIN_AGE_DAYS = 16.0
TWIN_CARRY_OVER = 0.35


@dataclass(frozen=True)
class References:
    """Runs of the same routine on the same channels. Anything within their range is normal."""

    traces: Sequence[Trace] = ()
    is_twin: bool = False
    habits: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For a check of single channels, those on which a twin fails it too. It passes over them."""

    @property
    def slack(self) -> float:
        """A factor on the limits. A twin is a fit, good to about 10 %, of a rig on other days."""
        return TWIN_SLACK if self.is_twin else 1.0

    @property
    def is_strong(self) -> Mask:
        """The channels that respond in all of them, or a plain False without any."""
        return np.asarray(bool(self.traces) & np.all([trace.is_strong for trace in self.traces], axis=0))

    @property
    def baselines(self) -> list[Floats]:
        """A twin draws its day's conditions only when the sample goes in."""
        return [old.level_ending(LOADED if self.is_twin and old.has_sample else EMPTY) for old in self.traces]

    @property
    def usual_baselines(self) -> list[Floats]:
        """A twin's hold the carry-over of the campaign that it was fitted to. A rested rig has none."""
        if not (self.is_twin and self.traces[0].has_sample):
            return self.baselines
        carried = [TWIN_CARRY_OVER * old.response_as_read * old.is_strong for old in self.traces]
        return [*self.baselines, *np.subtract(self.baselines, carried)]

    def drift_slack(self, trace: Trace) -> float:
        """Baselines wander as a random walk, with the root of time."""
        days = TWIN_AGE_DAYS if self.is_twin else min(trace.days_since(old) for old in self.traces)
        return math.sqrt(max(days, 1.0))


def nearest(value: Any, usual: Sequence[Any]) -> Any:
    """The point in the range of `usual` that is closest to `value`."""
    return np.clip(value, np.min(usual, axis=0), np.max(usual, axis=0))
