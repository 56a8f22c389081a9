"""A rig under test, as the acquisition loop sees it."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from enose.core.arrays import Array, Floats
from enose.rig.hardware import HardwareRig
from enose.rig.health.settings import LOADED, SOAK, SWITCHING
from enose.rig.interface import Channel, Frames, Rig, RigInfo
from enose.rig.plan import Plan, Sample
from enose.rig.protocol import Settings, Step

MEASURED_FLOW = Channel("measured flow", "sccm", "readback")


class Probe:
    """Keeps the sample out until the step `LOADED`, so that a valve which passes gas shows in one cycle.

    The sample comes out again for the closing steps. It also notes when frames were taken, and adds the flow
    from `read_flow_sccm` as a last channel.
    """

    def __init__(self, rig: Rig, read_flow_sccm: Callable[[], float] | None = None) -> None:
        self._rig, self._read_flow_sccm = rig, read_flow_sccm
        self._sample: Sample | None = None
        self._is_loaded = False
        self._errors_s: list[Floats] = []
        self._arrivals: list[tuple[int, float]] = []

    @property
    def arrivals(self) -> Floats:
        """[block, 2]: the tick of each block's first frame, and its time on the computer's clock."""
        return np.array(self._arrivals)

    @property
    def time_errors_s(self) -> Floats | None:
        return np.concatenate(self._errors_s) if self._errors_s else None

    def open(self, plan: Plan) -> RigInfo:
        info = self._rig.open(plan)
        return replace(info, channels=(*info.channels, MEASURED_FLOW)) if self._read_flow_sccm else info

    def present(self, sample: Sample | None) -> None:
        self._sample = sample
        if sample is None:
            self._rig.present(None)

    def apply(self, settings: Settings) -> None:
        step = settings.name if isinstance(settings, Step) else ""
        if step == LOADED:
            self._rig.present(self._sample)
            self._is_loaded = True
        elif step in (SWITCHING, SOAK) and self._is_loaded:
            self._unload()
        self._rig.apply(settings)

    def _unload(self) -> None:
        self._is_loaded = False
        if isinstance(self._rig, HardwareRig):
            self._rig.empty_chamber()
        else:
            self._rig.present(None)

    def read(self, frames: int) -> Frames:
        block = self._rig.read(frames)
        if not np.isnan(block.values[0]).all():  # a lost frame's time is a guess
            self._arrivals.append((block.first_tick, block.host_s))
        if block.time_error_s is not None:
            self._errors_s.append(block.time_error_s)
        if self._read_flow_sccm:
            sccm = self._read_flow_sccm()
            block.values = _with_column(block.values, sccm)
            if block.truth is not None and block.fault is not None:
                block.truth, block.fault = _with_column(block.truth, math.nan), _with_column(block.fault, 0)
        return block

    def idle(self, frames: int) -> Frames:
        return self._rig.idle(frames)

    def make_safe(self) -> None:
        self._rig.make_safe()

    def close(self) -> None:
        self._rig.close()


def _with_column(table: Array, value: float) -> Array:
    return np.column_stack([table, np.full(len(table), value, table.dtype)])
