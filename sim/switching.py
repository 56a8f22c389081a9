"""Steps that are switched by hand, so that they begin early or late."""

from collections.abc import Sequence
from itertools import pairwise

import simpy

from enose.rig.protocol import Settings, Step
from enose.sim.controls import Controls


class Switching:
    def __init__(self, env: simpy.Environment, controls: Controls, steps: Sequence[Step], rate_hz: float):
        self._env, self._controls, self._rate_hz = env, controls, rate_hz
        self._following = {id(step): following for step, following in pairwise(steps)}
        self._commanded = self._obeyed = 0
        self.late_s: dict[str, float] = {}
        """For the cycle in hand, by the step's name."""

    def command(self, settings: Settings) -> None:
        self._commanded += 1
        if not (self.late_s and isinstance(settings, Step)):
            self._obey(self._commanded, settings)
            return
        self._obey_after(self._late_ticks(settings), self._commanded, settings)
        following = self._following.get(id(settings))
        if following and not settings.until_stable and (late := self._late_ticks(following)) < 0:
            self._obey_after(settings.frames(self._rate_hz) + late, self._commanded + 1, following)

    def _late_ticks(self, step: Step) -> int:
        return round(self.late_s.get(step.name, 0) * self._rate_hz)

    def _obey_after(self, ticks: int, number: int, settings: Settings) -> None:
        if ticks > 0:
            self._env.timeout(ticks).callbacks.append(lambda _: self._obey(number, settings))
        else:
            self._obey(number, settings)

    def _obey(self, number: int, settings: Settings) -> None:
        if number >= self._obeyed:  # a late command does not undo a newer one
            self._obeyed = number
            self._controls.command(settings)
