"""White, 1/f and smooth noise, from what the fits to single cycles leave in their quiet parts."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.optimize import nnls

from enose.core.arrays import Array, Mask
from enose.core.features.windows import divide
from enose.sim import randomness
from enose.sim.kernels.noise import wanders_at
from enose.sim.twin.bench import Bench
from enose.sim.twin.departures import Departures, shifted
from enose.sim.twin.observed import Observed, means_by
from enose.sim.twin.shapes import Shapes

ORDER = 3
"""Of the differences, which remove what is smooth."""
LEAST_BLOCKS, MOST_BLOCK_FRAMES = 7, 64
LEVELS = 6
"""Of the signal. Noises of the sensor and of its readout are told apart by how they change with it."""
MOST_VALUES = 2_000_000
FLICKER_DECADES = 5
UNREPEATED_SPREAD = 0.03
"""Of the range: what stands in for the spread where no kind was repeated."""
LEAST_ERROR = 0.03
"""Of a mean roughness, however many values it rests on."""
WORTHWHILE_SQUARES = 6.0
"""What a further kind of noise must take off the sum of squared errors."""
_SERIES = 64
_WHITE_ROUGHNESS = np.sum(np.diff(np.eye(2 * ORDER + 1)[ORDER], ORDER) ** 2)


@dataclass(frozen=True)
class Noise:
    wander_s: float
    variances: Array
    """[channel]: what all noise adds to the variance between repeats. The rest are standard deviations."""
    readout: Array
    pickup: Array
    white: Array
    """In ln R."""
    flicker: Array
    """In ln R, per decade."""
    wander: Array
    """In ln R."""


def fit_noise(observed: Observed, shapes: Shapes, departures: Departures | None, steps: Array) -> Noise:
    """`steps` are resolutions."""
    responds, bench, rate_hz = observed.responds, shapes.bench, observed.rate_hz
    most = max(MOST_VALUES // observed.signal[0].size, 2)
    rows = np.argsort(departures.kinds, kind="stable")[:most] if departures else np.arange(0)
    left = observed.signal[departures.cycles[rows] if departures else slice(most)].astype(float)
    # How much of a unit of noise shows: that of the readout, of pickup, and in ln R.
    gains, gas, scale = np.zeros((3, *left.shape)), left[..., responds], bench.scale(shapes.values)
    gains[0] = 1
    gains[1:, ..., responds] = bench.readout.exposure_to_pickup(gas, scale), bench.readout.slope(gas, scale)
    if departures:
        left[..., responds] = _unexplained(observed.channels(responds), shapes, departures.only(rows))
    blocks = 2 ** np.arange(1 + int(np.log2(np.clip(left.shape[1] // LEAST_BLOCKS, 1, MOST_BLOCK_FRAMES))))
    wander_s = 2 * float(blocks[-1]) / rate_hz
    slow = randomness.flicker_variances(rate_hz, 1), randomness.wander_variances(rate_hz, 1, wander_s)
    equations = _equations(left, gains, blocks.tolist(), slow, responds & bool(departures))
    readout, pickup, white, flicker, wander = np.array(list(map(_solved, equations, steps))).T
    _, pickups, slopes = divide(np.nansum(gains**2, axis=(1, 2)), np.isfinite(gains).sum(axis=(1, 2)))
    # The simulator's 1/f noise runs on for hours. It must not outgrow the differences that were seen.
    ranges = np.fmax.reduce(observed.signal, (0, 1)) - np.fmin.reduce(observed.signal, (0, 1))
    seen = np.where(np.isnan(observed.spread), UNREPEATED_SPREAD * ranges, observed.spread)
    flicker = np.fmin(flicker, divide(seen**2, FLICKER_DECADES * slopes))
    total = steps**2 / 12 + readout + pickups * pickup + slopes * (white + wander + FLICKER_DECADES * flicker)
    return Noise(wander_s, np.nan_to_num(total), *np.sqrt([readout, pickup, white, flicker, wander]))


def _unexplained(gas: Observed, shapes: Shapes, departures: Departures) -> Array:
    """At every frame. What the model misses in all cycles of a kind is no noise."""
    bench, kinds = shapes.bench, departures.kinds
    exact = Bench(gas, bench.readout, bench.timing(shapes.values), points=bench.frames)
    left = gas.signal[departures.cycles] - exact.curves(
        shifted(shapes.values, departures.changes, kinds), kinds
    )
    shares = means_by(kinds, np.isfinite(left))
    counts = np.rint(shares * np.bincount(kinds)[:, None, None])
    left = left - divide(means_by(kinds, np.nan_to_num(left)), shares)[kinds]
    return np.asarray(left * np.sqrt(divide(counts, np.maximum(counts - 1, 0)))[kinds])


def _equations(
    left: Array, gains: Array, blocks: list[int], slow: tuple[Array, Array], is_all_noise: Mask
) -> list[Array]:
    """For each channel, rows of the roughness from a unit of each noise, that seen, and its count of values.

    Where `left` still holds a response, only short blocks are used.
    """
    equations: list[list[tuple[float, ...]]] = [[] for _ in is_all_noise]
    for frames, flicker, wander in zip(
        blocks, *(_unit_roughness(each, blocks) for each in slow), strict=True
    ):
        rough, white = _roughness(left, frames), _WHITE_ROUGHNESS / frames
        squares = np.array([_block_means(gain, frames)[:, 1 : 1 - ORDER] ** 2 for gain in gains])
        is_known = np.isfinite(rough)
        by_time = divide(np.where(is_known, rough, 0).sum(axis=0), is_known.sum(axis=0))
        # Judged on all channels together, so that the choice hardly favours one's luckily small values.
        unrest = np.nansum(divide(by_time, np.fmax.reduce(by_time, axis=0)), axis=1)
        unrest = uniform_filter1d(unrest, 4)
        is_quiet = is_known & (unrest <= np.quantile(unrest, 0.7))[:, None]
        for channel in np.flatnonzero(is_all_noise | (frames <= np.clip(left.shape[1] // 24, 1, 8))):
            quiet = is_quiet[..., channel]
            seen, shown = rough[..., channel][quiet], squares[..., channel][:, quiet]
            order = np.argsort(shown[1] if shown[1].any() else shown[2])
            for part in np.array_split(order, LEVELS) if len(seen) >= LEVELS else ():
                usual = shown[:, part].mean(axis=1)
                slowly = flicker * usual[2], wander * usual[2] * is_all_noise[channel]
                equations[channel].append((*white * usual, *slowly, _without_spikes(seen[part]), len(part)))
    return [np.array(found).reshape(-1, 7) for found in equations]


def _block_means(values: Array, frames: int) -> Array:
    blocks = values.shape[1] // frames
    return np.asarray(values[:, : blocks * frames].reshape(len(values), blocks, frames, -1).mean(axis=2))


def _roughness(values: Array, frames: int) -> Array:
    return np.asarray(np.diff(_block_means(values, frames), ORDER, axis=1) ** 2)


def _unit_roughness(variances: Array, blocks: list[int]) -> list[float]:
    """That of the simulator's slow noise with these variances, for each size of block."""
    wanders = randomness.make_wanders(range(1, _SERIES + 1), [variances] * _SERIES)
    series = np.stack([wanders_at(wanders, tick) for tick in range(max(16 * blocks[-1], 256))], axis=1)
    return [float(_roughness(series[..., None], frames).mean()) for frames in blocks]


def _without_spikes(squares: Array) -> float:
    """The mean, with values past five standard deviations cut down to that."""
    mean = squares.mean()
    for _ in range(4):
        mean = np.minimum(squares, 25 * mean).mean()
    return float(mean)


def _before_rounding(variances: Array, step: float) -> Array:
    """The twin's converter rounds too. Noise far below a step shows only where a value lies between two."""
    shares = variances / step**2
    return np.asarray(np.where(shares > 1 / 6, shares - 1 / 12, np.pi * shares**2) * step**2)


def _solved(equations: Array, step: float) -> Array:
    """The variances of as few kinds of noise as will do, since several give much the same roughness."""
    terms, seen, counts = equations[:, :-2], equations[:, -2], equations[:, -1]
    variances, best = np.zeros(terms.shape[1]), np.inf
    if not seen.any():
        return variances
    errors = np.maximum(seen, 1e-4 * seen.max()) * np.sqrt(4 / counts + LEAST_ERROR**2)
    seen = terms[:, 0] * _before_rounding(seen / terms[:, 0], step)
    terms = terms / errors[:, None]
    sizes = np.maximum(np.linalg.norm(terms, axis=0), 1e-300)
    for used in product((0, 1), repeat=len(sizes)):
        found, misfit = nnls(terms / sizes * used, seen / errors)
        if (cost := misfit**2 + WORTHWHILE_SQUARES * sum(used)) < best and any(used):
            variances, best = found / sizes, cost
    return variances
