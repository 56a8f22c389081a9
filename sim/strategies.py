"""Hypothesis strategies for rigs, samples, carriers, protocols, faults and whole recordings.

Each shrinks towards the plainest case: one sensor, few short cycles, few faults and seed 0.
"""

from collections.abc import Sequence
from typing import Any

import xarray as xr
from hypothesis import HealthCheck, Phase, assume, settings
from hypothesis import strategies as st

from enose.core.errors import InputError
from enose.core.schema import one_of, validate
from enose.rig.protocol import Protocol, Step
from enose.rig.samples import SampleSet
from enose.sim.experiment import Experiment, save_case
from enose.sim.faults.base import ChannelFault, TimedFault
from enose.sim.faults.kinds import FAULTS
from enose.sim.library import shipped_tables
from enose.sim.rig import problems
from enose.sim.schemas.chemistry import Carrier
from enose.sim.spec import SimulatedRigSpec, Simulation

__all__ = [
    "Experiment",
    "carriers",
    "experiments",
    "faults",
    "patient",
    "protocols",
    "recordings",
    "rigs",
    "samples",
    "save_case",
]

Range = tuple[int, int] | int
"""The least and the most, or one number for both."""

patient = settings(
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
    # Explaining traces every line that runs, which is slow and points into the simulator.
    phases=[phase for phase in settings().phases if phase is not Phase.explain],
)
"""Put `@patient` on a test: the first simulation loads a compiler, and hardware takes minutes."""

GASES = ("ethanol", "acetone", "toluene", "methanol", "ethyl acetate", "2-propanol", "heptane")
ORGANISMS = tuple(name for tables in shipped_tables() for name in tables.organisms)
MOS_PARTS = tuple(
    name for tables in shipped_tables() for name, part in tables.sensors.items() if part.family == "mos"
)
FAULT_KINDS = tuple(FAULTS)

# The defaults of these faults suit runs of hours, and would seldom strike in a short one.
_SIZES: dict[str, dict[str, st.SearchStrategy[Any]]] = {
    "dropout": {"share": st.sampled_from([0.2, 0.5, 1.0]), "together": st.booleans()},
    "noise": {"sd_v": st.sampled_from([0.02, 0.2])},
    "spike": {"every_s": st.sampled_from([10.0, 2.0]), "height_v": st.sampled_from([0.1, 2.0])},
    "saturation": {"rail_v": st.sampled_from([0.3, 1.0, 2.0])},
    "clock": {"jitter_s": st.sampled_from([0.01, 0.1]), "stall_chance": st.sampled_from([0.0, 0.05])},
    "lost_frames": {"enter": st.sampled_from([0.1, 0.5])},
    "repeated_frames": {"chance": st.sampled_from([0.1, 0.5])},
    "cut_frames": {"chance": st.sampled_from([0.1, 0.5])},
}


def _ends(span: Range) -> tuple[int, int]:
    return (span, span) if isinstance(span, int | float) else span


def _names(names: Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names


@st.composite
def rigs(draw: st.DrawFn, channels: Range = (1, 8), parts: Sequence[str] = MOS_PARTS) -> SimulatedRigSpec:
    """An array of these parts, with its own converter, rate, flow and gas supply."""
    least, most = _ends(channels)
    drawn = draw(st.lists(st.sampled_from(_names(parts)), min_size=least, max_size=most))
    tables = {
        "name": "case-rig",
        "rate_hz": draw(st.sampled_from([1, 2, 5])),
        "flow_sccm": draw(st.sampled_from([500, 200, 1000])),
        "channels": [{"name": f"{part} #{number}", "part": part} for number, part in enumerate(drawn, 1)],
        "adc": {"bits": draw(st.sampled_from([16, 12, 10]))},
        "gas_path": {
            "supply": draw(st.sampled_from(["zero_air", "room_air"])),
            "sensor_chamber_ml": draw(st.sampled_from([50, 20, 150])),
        },
    }
    return validate(SimulatedRigSpec, tables, "The drawn rig")


@st.composite
def protocols(
    draw: st.DrawFn, baseline_s: Range = (5, 20), exposure_s: Range = (10, 60), purge_s: Range = (10, 120)
) -> Protocol:
    """Baseline, exposure and purge, at the rig's own flow."""
    return Protocol(
        steps=(
            Step(name="baseline", duration_s=draw(st.integers(*_ends(baseline_s)))),
            Step(name="sample", duration_s=draw(st.integers(*_ends(exposure_s))), route="sample"),
            Step(name="purge", duration_s=draw(st.integers(*_ends(purge_s)))),
        )
    )


@st.composite
def samples(
    draw: st.DrawFn, labels: Sequence[str] = GASES, classes: Range = (2, 4), cycles: Range = (2, 6)
) -> SampleSet:
    """Some of these gases or organisms, each with its own number of cycles."""
    labels = _names(labels)
    least, most = (min(count, len(set(labels))) for count in _ends(classes))
    drawn = draw(st.lists(st.sampled_from(labels), min_size=least, max_size=most, unique=True))
    return SampleSet(counts={label: draw(st.integers(*_ends(cycles))) for label in drawn})


@st.composite
def carriers(draw: st.DrawFn) -> Carrier:
    """Something for organisms to grow in, with a background, a load and a pH of its own."""
    background = st.dictionaries(
        st.sampled_from([*GASES[:2], "ammonia", "acetic acid", "H2S"]), st.sampled_from([0.1, 1.0, 10.0])
    )
    return Carrier(
        vessel=draw(st.sampled_from(["dish", "swab"])),
        ppm=draw(background),
        load=draw(st.sampled_from([1.0, 0.5, 0.2])),
        ph=draw(st.sampled_from([7.0, 6.0, 8.0])),
        interaction=draw(st.sampled_from([0.0, 0.25, 0.5])),
    )


def faults(*kinds: str) -> st.SearchStrategy[TimedFault]:
    """One fault of these kinds, or of any. It names no channel, so it suits every rig."""
    try:
        return st.sampled_from([one_of(kind, FAULTS, "fault") for kind in kinds or FAULTS]).flatmap(_fault)
    except ValueError as error:
        raise InputError(str(error)) from None


@st.composite
def _fault(draw: st.DrawFn, kind: str) -> TimedFault:
    keys: dict[str, Any] = {"kind": kind, **draw(st.fixed_dictionaries(_SIZES.get(kind, {})))}
    if start_s := draw(st.integers(0, 60)):
        keys["start_s"] = start_s
    if draw(st.booleans()):
        keys["duration_s"] = draw(st.integers(1, 120))
    if issubclass(FAULTS[kind], ChannelFault) and not draw(st.booleans()):
        keys["pick"] = 1
    return FAULTS[kind](**keys)


@st.composite
def experiments(
    draw: st.DrawFn,
    *,
    rig: st.SearchStrategy[SimulatedRigSpec] | None = None,
    protocol: st.SearchStrategy[Protocol] | None = None,
    sample_set: st.SearchStrategy[SampleSet] | None = None,
    carrier: st.SearchStrategy[Carrier] | None = None,
    fault: st.SearchStrategy[TimedFault] | None = None,
    max_faults: int = 3,
) -> Experiment:
    """A rig, a protocol and samples; by default of gases, and with no fault.

    With `fault` there is always at least one, so that every recording has `truth` and `fault`.
    With `carrier`, organisms are measured in broth and again in the drawn carrier, the domain "target".
    """
    given = {"rig": rig, "protocol": protocol, "sample_set": sample_set, "carrier": carrier, "fault": fault}
    for name, strategy in given.items():
        if not isinstance(strategy, st.SearchStrategy | None):
            example = f"strategies.{name.removesuffix('_set')}s(...)"
            raise InputError(f"{name} takes a strategy, such as {example}, and got {strategy!r:.60}.")
    spec = draw(rigs() if rig is None else rig)
    steps = draw(protocols() if protocol is None else protocol)
    sets = [draw(samples(GASES if carrier is None else ORGANISMS) if sample_set is None else sample_set)]
    tables: dict[str, Any] = {}
    if carrier is not None:
        sets = [sets[0].model_copy(update={"domain": domain}) for domain in ("broth", "target")]
        tables["carriers"] = {"target": draw(carrier)}
    if fault is not None:
        tables["faults"] = draw(st.lists(fault, min_size=min(1, max_faults), max_size=max_faults))
    experiment = Experiment(spec, steps, tuple(sets), Simulation(**tables), draw(st.integers(0, 2**16)))
    if fault is not None:  # a heater's fault needs a rig with heaters
        assume(not problems(spec, experiment.simulation, ()))
    return experiment


def recordings(**parts: Any) -> st.SearchStrategy[xr.Dataset]:
    """The recordings of `experiments`, whose arguments it takes. `save_case` takes them too."""
    return experiments(**parts).map(Experiment.record)
