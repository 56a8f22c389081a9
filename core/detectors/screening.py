"""A compiled first pass, which spares most traces the slower tests.

Its cache holds the tests that it calls, and numba does not see those change: clear __pycache__ when they do.
"""

import numpy as np
from numba import njit

from enose.core.arrays import Array, Floats, Mask
from enose.core.detectors.faults import Fault
from enose.core.detectors.holds import MIN_RAIL_FRAMES, longest_hold
from enose.core.detectors.traces import LARGE_CODES, SMALL_CODES, leaps_to_zero, spikes

_MISSING, _LOST_ZERO = int(Fault.MISSING), int(Fault.LOST_ZERO)


@njit(cache=True, nogil=True)
def screen(
    rows: Floats, floor: float, ceiling: float, resolution: float, zero_is_usual: bool
) -> tuple[Array, Mask]:
    """`Fault` bits for gaps and lost zeros in [cycle, time], and the cycles that may have any other fault."""
    faults, suspect = np.zeros(rows.shape, np.uint8), np.ones(len(rows), np.bool_)
    largest = min(LARGE_CODES)
    for cycle in range(len(rows)):
        rest, lowest, highest = rows[cycle].copy(), np.inf, -np.inf
        is_lost = leaps_to_zero(rest, resolution, zero_is_usual)
        for t, value in enumerate(rest):
            if is_lost[t] or np.isnan(value):
                faults[cycle, t], rest[t] = _LOST_ZERO if is_lost[t] else _MISSING, np.nan
                continue
            is_code = abs(value) >= largest or (abs(value) >= 999 and value in SMALL_CODES)
            if is_code or value == 0 or value <= floor or value >= ceiling:
                break
            lowest, highest = min(lowest, value), max(highest, value)
        else:
            holds_still = lowest >= highest or longest_hold(rest) >= MIN_RAIL_FRAMES
            suspect[cycle] = holds_still or spikes(rest, resolution).any()
    return faults, suspect
