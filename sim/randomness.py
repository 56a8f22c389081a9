"""Random numbers named by what they are for, so that adding one thing never changes another's draw."""

import hashlib
import math
from collections.abc import Sequence

import numpy as np

from enose.core.arrays import Array
from enose.rig.plan import SECONDS_PER_DAY
from enose.sim.kernels.noise import MAX_LEVELS, WANDER, wanders_at

FLICKER_S = (0.3, 10_000.0)
WEATHER_S = (3_600.0, 4.0 * SECONDS_PER_DAY)
LONGEST_WALK_S = 1500.0 * SECONDS_PER_DAY
_VARIANCE_BETWEEN_KNOTS = 2 / 3


def key(*identity: object) -> int:
    """63 bits that depend only on how the parts of `identity` print."""
    text = "\x1f".join(map(str, identity)).encode(errors="surrogatepass")
    return int.from_bytes(hashlib.blake2b(text, digest_size=8).digest()) >> 1


def keys(names: Sequence[str]) -> Array:
    return np.array([key(name) for name in names], np.int64)


def _spacings_s(rate_hz: float) -> Array:
    return 4.0 ** np.arange(1, MAX_LEVELS + 1) / rate_hz


def _band(rate_hz: float, band_s: tuple[float, float]) -> Array:
    spacings_s = _spacings_s(rate_hz)
    return (spacings_s >= band_s[0]) & (spacings_s <= band_s[1])


def flicker_variances(rate_hz: float, sd_per_decade: float) -> Array:
    """Equal variance at every level gives a 1/f spectrum."""
    return _band(rate_hz, FLICKER_S) * (sd_per_decade**2 * math.log10(4) / _VARIANCE_BETWEEN_KNOTS)


def wander_variances(rate_hz: float, sd: float, seconds: float) -> Array:
    """A random walk over times up to `seconds`, and no more beyond."""
    spacings_s = _spacings_s(rate_hz)
    shares = spacings_s * (spacings_s <= max(seconds, spacings_s[0]))
    return np.asarray(shares * sd**2 / (_VARIANCE_BETWEEN_KNOTS * shares.sum()))


def walk_variances(rate_hz: float, sd_per_root_day: float) -> Array:
    """Variance in proportion to spacing gives a random walk; the half makes its rate the stated one."""
    days = _spacings_s(rate_hz) / SECONDS_PER_DAY
    return np.asarray(_band(rate_hz, (0, LONGEST_WALK_S)) * days * (sd_per_root_day**2 / 2))


def weather_variances(rate_hz: float, sd: float) -> Array:
    """Changes over hours and days that stay within bounds."""
    shares = _band(rate_hz, WEATHER_S) * _spacings_s(rate_hz)
    return np.asarray(shares * sd**2 / (_VARIANCE_BETWEEN_KNOTS * max(shares.sum(), 1)))


def make_wanders(wander_keys: Sequence[int], variances: Sequence[Array]) -> Array:
    """Slow noises with the given variance at each level, each starting from zero."""
    wanders = np.zeros(len(wander_keys), WANDER)
    wanders["key"], wanders["sd"] = wander_keys, np.sqrt(variances)
    wanders["levels"] = ((wanders["sd"] > 0) * np.arange(1, MAX_LEVELS + 1)).max(axis=1)
    wanders["origin"] = wanders_at(wanders, 0)
    return wanders
