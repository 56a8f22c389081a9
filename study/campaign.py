"""A run on hardware in its output folder: begun afresh or resumed, and followed on the terminal."""

import shlex
from pathlib import Path

import xarray as xr

from enose.rig.interface import RigInfo
from enose.rig.observer import Observer
from enose.rig.operator import Operator
from enose.rig.plan import Plan
from enose.study import output_folder
from enose.study.acquiring import acquire
from enose.study.campaign_progress import ProgressLines
from enose.study.rig_file import AnyRigFile
from enose.study.scenario import Scenario


def run_campaign(
    scenario: Scenario, rig_file: AnyRigFile, folder: Path, resume: bool, operator: Operator
) -> xr.Dataset:
    """The caller holds the folder, and has leave to replace what is in it unless this is a `resume`."""
    journal = folder / output_folder.JOURNAL
    if resume and not journal.exists():
        operator.say(f"{folder} holds no journal, so the run starts from its beginning.")
    opening = _Opening(folder, operator)
    observers = [opening, ProgressLines(operator.say)]
    try:
        return acquire(
            scenario,
            rig=rig_file,
            observers=observers,
            operator=operator,
            journal=journal,
            overwrite=not resume,
        )
    except BaseException:
        if opening.has_started:
            operator.say(f"What was measured is in {folder}. Add --resume to the same command to carry on.")
        raise


class _Opening(Observer):
    def __init__(self, folder: Path, operator: Operator) -> None:
        self._folder, self._operator = folder, operator
        self.has_started = False

    def run_started(self, info: RigInfo, plan: Plan) -> None:
        """An earlier run's files go only now, when the rig is known to answer."""
        self.has_started = True
        output_folder.clear_conclusions(self._folder)
        (self._folder / output_folder.RECORDING).unlink(missing_ok=True)
        folder = shlex.quote(self._folder.as_posix())
        self._operator.say(f"Follow it with: enose watch {folder}\nType help for the commands.")
