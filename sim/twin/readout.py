"""How each channel turns a resistance into its values, as far as the values themselves show."""

from dataclasses import dataclass

import numpy as np

from enose.core.arrays import Array, Mask
from enose.sim.twin.observed import Observed

AT_RAIL_SHARE_OF_RANGE = 0.002
RAILED_SHARE_OF_VALUES = 0.01
CROWDED_SHARE_OF_RANGE, CROWDED_SHARE_OF_VALUES = 0.03, 0.02
FINEST_SHARE_OF_RANGE = 1e-6
MOST_VALUES = 200_000


@dataclass(frozen=True)
class Readout:
    """Each array has a value for each channel."""

    is_resistance: Mask
    """Else a divider, whose values rise with a reducing gas."""
    offset: Array
    """The value of no conductance, or of no resistance."""
    top: Array
    """The highest value above `offset`."""
    rail: Array
    """Infinite if the values never meet one."""
    supply: Array
    """NaN unless the recording states it."""
    is_crowded: Mask
    """Several kinds come near the top without being cut off, as a divider's values do near its supply."""

    def ln_resistance(self, values: Array, scale: Array) -> Array:
        """Up to a constant. `scale` is a divider's greatest output."""
        share = np.clip((values - self.offset) / scale, 1e-6, None)
        return np.asarray(np.log(np.where(self.is_resistance, share, np.maximum(1 / share - 1, 1e-3))))

    def slope(self, values: Array, scale: Array) -> Array:
        """The size of the change in value for a unit of ln R."""
        above = np.maximum(values - self.offset, 0)
        return np.asarray(np.where(self.is_resistance, above, above * np.maximum(1 - above / scale, 0)))

    def exposure_to_pickup(self, values: Array, scale: Array) -> Array:
        """The impedance of a divider's midpoint, over its load."""
        return np.asarray(np.clip(1 - (values - self.offset) / scale, 0, 1) * ~self.is_resistance)


def find_readout(observed: Observed, departures: Array) -> Readout:
    """`departures` is [kind, channel]: the mean change during the exposure."""
    values = some_values(observed)
    lowest, highest = np.nanmin(observed.means, axis=(0, 1)), np.nanmax(observed.signal, axis=(0, 1))
    span = np.maximum(highest - lowest, 1e-6 * np.abs(highest))
    units = observed.recording["unit"].values
    in_ohms = np.array(["ohm" in unit.casefold() or "ω" in unit.casefold() for unit in units])
    supply = observed.channel_figure("supply_v")
    is_divider = (units == "V") & (supply >= highest) & (lowest > 0)
    is_resistance = in_ohms | ((departures.sum(axis=0) < 0) & ~is_divider)
    offset = np.where(lowest > 1e-3 * span, 0.0, lowest - 0.1 * span)
    offset[(is_resistance | is_divider) & (lowest > 0)] = 0
    at_rail = (values >= highest - AT_RAIL_SHARE_OF_RANGE * span).mean(axis=0) > RAILED_SHARE_OF_VALUES
    # A settled response is flat too, but its noise makes the very highest value rare.
    at_rail &= (values == highest).sum(axis=0) > 2
    rail = np.fmin(np.where(at_rail, highest, np.inf), observed.channel_figure("high"))
    supply[~is_divider] = np.nan
    peaks = np.fmax.reduce(observed.signal, axis=1) >= highest - CROWDED_SHARE_OF_RANGE * span
    kinds = np.array([len(np.unique(observed.kind_of[column])) for column in peaks.T])
    near_top = (values >= highest - CROWDED_SHARE_OF_RANGE * span).mean(axis=0)
    is_crowded = (near_top > np.maximum(CROWDED_SHARE_OF_VALUES, 2 * (values == highest).mean(axis=0))) & (
        kinds > 1
    )
    return Readout(
        is_resistance, offset, highest - offset, rail, supply, is_crowded & ~is_resistance & ~is_divider
    )


def some_values(observed: Observed) -> Array:
    """[value, channel], from all over the recording."""
    values = observed.signal.reshape(-1, observed.signal.shape[2])
    return values[:: -(-len(values) // MOST_VALUES)]


def resolutions(observed: Observed) -> Array:
    """The step between each channel's values: as stated, or else the usual gap between neighbouring ones."""
    steps = observed.channel_figure("resolution")
    for place, column in enumerate(some_values(observed).T):
        if not steps[place] > 0:
            levels = np.unique(column[np.isfinite(column)]).astype(float)
            finest = FINEST_SHARE_OF_RANGE * (np.abs(levels).max(initial=0) or 1)
            gaps = np.diff(levels)
            usual = gaps[gaps < 1.5 * np.quantile(gaps, 0.25)].mean() if len(levels) > 2 else 0
            steps[place] = float(f"{max(usual, finest):.4g}")
    return steps
