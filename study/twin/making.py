"""From a recording to a twin's folder."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import tomli_w
import xarray as xr

from enose.core.files import write_text
from enose.core.progress import Progress, no_progress
from enose.sim.twin.estimates import Estimate, estimates
from enose.sim.twin.fitting import fit_twin
from enose.sim.twin.observed import lined_up
from enose.sim.twin.rig_tables import Tables
from enose.sim.twin.twin import Twin
from enose.study.twin.fidelity import HeldOut, Likeness, fit_folds, held_out, likeness

RIG, SCENARIO = "rig.toml", "scenario.toml"
FOLDS = 3
_RIG_HEADING = """\
# Fitted by `enose twin`. report.html says how well it fits, and which figures the data did not determine.
# Every sample counts as 1 ppm of an odour of its own, so a knee is the reciprocal of a sensitivity.
# Volumes stand for times at `flow_sccm`. Keys that end in _v are in each channel's own unit.

"""


@dataclass(frozen=True)
class TwinStudy:
    twin: Twin
    estimates: list[Estimate]
    likeness: Likeness
    held_out: HeldOut | None

    def save(self, folder: Path) -> None:
        """Write rig.toml and scenario.toml."""
        write_text(Path(folder) / RIG, _RIG_HEADING + tomli_w.dumps(self.twin.rig))
        write_text(Path(folder) / SCENARIO, tomli_w.dumps(_scenario(self.twin)))


def make_twin(
    recording: xr.Dataset, *, name: str = "twin", folds: int = FOLDS, progress: Progress = no_progress
) -> TwinStudy:
    """Fit the simulator to a recording, and judge it on `folds` sets of held-out groups, or on none."""
    observed = lined_up(recording)
    progress("Fitting to all cycles", 0, 1)
    twin = replace(fit_twin(observed), name=name)
    held = held_out(fit_folds(observed, folds, progress))
    return TwinStudy(twin, estimates(twin.parts), likeness(twin), held)


def _scenario(twin: Twin) -> Tables:
    observed = twin.parts.observed
    repeated = {
        kind.label
        for kind in observed.kinds
        if kind.role == "sample" and (observed.recording["label"].values == kind.label).sum() > 1
    }
    analyses: list[Tables] = [{"kind": "curves"}]
    if len(repeated) > 1:
        analyses.insert(0, {"kind": "classify", "draws": 3})
    folder_name = re.sub(r"\W+", "-", twin.name).strip("-") or "twin"
    heading = {"name": folder_name, "title": f"The protocol and classes of {twin.name}", "rig": RIG}
    return heading | twin.scenario | {"analyses": analyses}
