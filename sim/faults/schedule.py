"""When each fault acts, as processes on the simulator's clock."""

import itertools
import math
from collections import Counter
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import simpy

from enose.core.arrays import Array
from enose.sim.faults.base import LAYERS, ChannelFault, TimedFault
from enose.sim.kernels.noise import uniforms
from enose.sim.randomness import key, keys
from enose.sim.spec import SimulatedRigSpec

Process = Generator[simpy.Event, None, None]


@dataclass(eq=False)
class Episode:
    """One occurrence of a fault."""

    fault: TimedFault
    key: int
    """Its own random numbers."""
    bit: np.uint32
    channels: Array
    """The positions of the channels that it strikes."""
    start_tick: int
    held: Array | None = None
    """What a stuck converter or a repeated frame gives."""

    @cached_property
    def columns(self) -> slice | Array:
        """`channels` as an index. A slice, where they adjoin, is several times faster."""
        channels = self.channels
        adjoin = len(channels) and channels[-1] - channels[0] + 1 == len(channels)
        return slice(channels[0], channels[-1] + 1) if adjoin else channels


class Schedule:
    """Keeps `acting` up to date, in the order of the layers, and calls `changed` whenever it does."""

    def __init__(
        self,
        env: simpy.Environment,
        faults: Sequence[TimedFault],
        spec: SimulatedRigSpec,
        is_mos: Array,
        seed: int,
        changed: Callable[[], None],
    ) -> None:
        self._env, self._spec, self._is_mos, self._changed = env, spec, is_mos, changed
        self.names = tuple(dict.fromkeys(fault.kind for fault in faults))
        self.acting: list[Episode] = []
        self._names = [channel.name for channel in spec.channels]
        self._faults: list[tuple[TimedFault, int]] = []
        seen = Counter[int]()
        for fault in faults:
            # Neither its place in the list nor its size counts, so a sweep over size meets the same draws.
            identity = key(fault.kind, fault.cycle, fault.start_s, getattr(fault, "channels", None))
            seen[identity] += 1
            self._faults.append((fault, key(seed, "fault", identity, seen[identity])))
        self._cycles = 0
        self._launch(None, 0)

    def cycle_begins(self, after_ticks: int) -> None:
        self._cycles += 1
        self._launch(self._cycles, after_ticks)

    def _launch(self, cycle: int | None, after_ticks: int) -> None:
        for fault, fault_key in self._faults:
            if fault.cycle == cycle or (cycle and fault.cycle == "each"):
                self._env.process(self._strikes(fault, key(fault_key, cycle), after_ticks))

    def _ticks(self, seconds: float) -> int:
        return round(seconds * self._spec.rate_hz)

    def _strikes(self, fault: TimedFault, fault_key: int, after_ticks: int) -> Process:
        yield self._env.timeout(after_ticks + self._ticks(fault.start_s))
        if fault.per_hour is None:
            yield from self._episode(fault, fault_key)
            return
        for number in itertools.count():
            [draw] = uniforms(fault_key, np.array([number]))
            yield self._env.timeout(self._ticks(-math.log1p(-draw) * 3600 / fault.per_hour))
            yield from self._episode(fault, key(fault_key, number))

    def _episode(self, fault: TimedFault, episode_key: int) -> Process:
        bit = np.uint32(1 << self.names.index(fault.kind))
        episode = Episode(fault, episode_key, bit, self._struck(fault, episode_key), int(self._env.now))
        self.acting.append(episode)
        self.acting.sort(key=lambda acting: LAYERS.index(acting.fault.layer))
        self._changed()
        if fault.duration_s is not None:
            yield self._env.timeout(max(self._ticks(fault.duration_s), 1))
            self.acting.remove(episode)
            self._changed()

    def _struck(self, fault: TimedFault, episode_key: int) -> Array:
        is_gas = np.array([channel.kind == "gas" for channel in self._spec.channels])
        if not isinstance(fault, ChannelFault):
            return np.flatnonzero(is_gas | (fault.layer != "gas"))
        usual = self._is_mos if fault.layer == "sensor" else is_gas
        channels = np.flatnonzero(np.isin(self._names, fault.channels) if fault.channels else usual)
        if fault.pick is None:
            return channels
        order = np.argsort(uniforms(key(episode_key, "pick"), keys(self._names)[channels]))
        return np.sort(channels[order[: fault.pick]])
