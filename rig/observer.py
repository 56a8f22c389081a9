"""What the acquisition loop tells those who follow a run: the recording, the journal, the progress bar."""

from dataclasses import dataclass, field
from typing import Literal

from enose.rig.events import Event
from enose.rig.interface import Frames, RigInfo
from enose.rig.mixing.delivery import Delivery
from enose.rig.plan import Plan, Sample
from enose.rig.protocol import Settings, Step

Wait = Literal[
    "preheat", "rest", "overnight", "pause", "purge after a break", "sample change", "heater lead-in"
]


@dataclass
class Cycle:
    """One sample's measurement, as the blocks that were read during each step."""

    index: int
    """Cycles finished before it, in the whole campaign."""
    sample: Sample
    still_to_come: int = 0
    """Samples waiting after it, as the plan stood when it began."""
    rested_s: float = 0.0
    """From the prompt to set the sample out until the cycle began."""
    blocks: list[tuple[Step, Frames]] = field(default_factory=list)
    delivery: Delivery | None = None
    """On a mixing rig, once the cycle is finished: the gas that it was given."""


class Observer:
    """Override what you need."""

    def run_started(self, info: RigInfo, plan: Plan) -> None:
        """The rig is open and nothing has moved."""

    def settings_applied(self, settings: Settings, tick: int) -> None:
        """The rig has taken the settings, which hold from `tick`."""

    def wait_started(self, wait: Wait, duration_s: float) -> None:
        """The rig waits outside a cycle, for at most `duration_s`: infinite if until the operator says."""

    def cycle_started(self, cycle: Cycle) -> None:
        """The sample is in the chamber."""

    def frames_read(self, frames: Frames, step: Step | None) -> None:
        """`step` is None for frames that belong to no cycle, where a simulator's block is empty.

        While a hardware rig waits at a prompt, this is called from another thread.
        """

    def cycle_finished(self, cycle: Cycle) -> None:
        """The cycle is whole."""

    def event_logged(self, event: Event) -> None:
        """A prompt, an operator's change, an alarm or a break."""

    def run_ended(self, error: BaseException | None) -> None:
        """The rig has been made safe, or else `error` says what could not be confirmed."""
