"""Where a Recording's baseline, exposure and recovery are, whether or not it marks them."""

import re
from dataclasses import dataclass

import numpy as np
import xarray as xr

from enose.core.arrays import Floats, Mask
from enose.core.errors import InputError, choices_hint
from enose.core.features.response import maximum
from enose.core.features.windows import divide, window_mean
from enose.core.recording import gas_channels, is_padding

BASELINE_NAME = re.compile(r"base|settl|stabili|^pre[\W_]?(expos|sampl)", re.IGNORECASE)
EXPOSURE_NAME = re.compile(r"^(sampl|expos|measur|inject|odou?r|gas|sniff|adsor)", re.IGNORECASE)
ONSET_CYCLES = 64
ONSET_SHARE_OF_PEAK = 0.1
MIN_BASELINE_FRAMES = 3


@dataclass(frozen=True)
class Phases:
    """[cycle, time] masks. Where nothing marks the exposure's end, it and the recovery are the same."""

    baseline: Mask
    exposure: Mask
    recovery: Mask
    has_baseline: bool
    """False where the cycles respond from their start, and `baseline` is only their opening frames."""


def find_phases(recording: xr.Dataset, exposure: str | None = None) -> Phases:
    """From the phase named `exposure`, or else one named like sample or exposure, or else from the signal.

    The baseline is what precedes the exposure: the part of it named like baseline, if there is one.
    """
    is_real = ~is_padding(recording)
    names = _phase_names(recording)
    if exposure is not None and exposure not in names:
        raise InputError(f"The recording has no phase '{exposure}'. {choices_hint(exposure, names)}")
    exposures = _exposure_names(names, exposure)
    baselines = [name for name in names if BASELINE_NAME.search(name) and name not in exposures]
    exposed, settled = _frames_in(recording, exposures) & is_real, _frames_in(recording, baselines) & is_real
    if exposed.any():
        return _around(exposed, settled, is_real)
    # A step named like a baseline can also follow the exposure, so only an opening one counts.
    before = np.logical_and.accumulate(settled, axis=1)
    if not before.any():
        before = is_real & (np.arange(is_real.shape[1]) < _quiet_frames(recording))
    after = is_real & ~before
    return Phases(before if before.any() else _opening(is_real), after, after, bool(before.any()))


def exposed_frames(recording: xr.Dataset, exposure: str | None = None) -> Mask:
    """[cycle, time]: the frames that are marked as the exposure, if any are."""
    return _frames_in(recording, _exposure_names(_phase_names(recording), exposure))


def _phase_names(recording: xr.Dataset) -> list[str]:
    return list(map(str, recording.variables["phase_name"].values)) if "phase" in recording else []


def _exposure_names(names: list[str], exposure: str | None) -> list[str]:
    return [exposure] if exposure else [name for name in names if EXPOSURE_NAME.search(name)]


def _frames_in(recording: xr.Dataset, names: list[str]) -> Mask:
    wanted = [code for code, name in enumerate(_phase_names(recording)) if name in names]
    if not wanted:
        return np.zeros((recording.sizes["cycle"], recording.sizes["time"]), dtype=bool)
    return np.isin(recording.variables["phase"].values, wanted)


def _around(exposed: Mask, settled: Mask, is_real: Mask) -> Phases:
    before = is_real & ~np.logical_or.accumulate(exposed, axis=1)
    after = is_real & ~np.logical_or.accumulate(exposed[:, ::-1], axis=1)[:, ::-1]
    if (before & settled).any():
        before &= settled
    baseline = np.where(before.any(axis=1, keepdims=True), before, _opening(is_real))
    return Phases(baseline, exposed, after if after.any() else exposed, bool(before.any()))


def _opening(is_real: Mask) -> Mask:
    return is_real & (np.arange(is_real.shape[1]) < 1)


def _quiet_frames(recording: xr.Dataset) -> int:
    """How many opening frames are safely before the response, or 0 if it is under way from the start."""
    signal = gas_channels(recording)["signal"].values
    share = _share_of_peak(signal[:: -(-len(signal) // ONSET_CYCLES)])
    if share.size == 0:
        return 0
    # Noise sets a floor under the share; the response is what rises above it.
    floor = share[:MIN_BASELINE_FRAMES].max()
    rise = (share - floor) / max(share.max() - floor, 1e-12)
    onset = int((rise > ONSET_SHARE_OF_PEAK).argmax())
    quiet = onset // 2
    if quiet < MIN_BASELINE_FRAMES:
        return 0
    on_a_ramp = np.interp(quiet, [MIN_BASELINE_FRAMES - 1, onset], [0, rise[onset]])
    return quiet if rise[quiet] < min(ONSET_SHARE_OF_PEAK / 4, on_a_ramp / 2) else 0


def _share_of_peak(cycles: Floats) -> Floats:
    """[time]: the mean distance from the opening level, each trace as a share of its own largest."""
    distance = np.abs(cycles - window_mean(cycles, slice(MIN_BASELINE_FRAMES))[:, None])
    share = divide(distance, maximum(distance)[:, None])
    by_frame = window_mean(share.transpose(1, 0, 2).reshape(share.shape[1], -1, 1))[:, 0]
    return np.empty(0) if np.isnan(by_frame).all() else np.nan_to_num(by_frame)
