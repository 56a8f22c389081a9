"""A hardware rig whose devices are two small classes, so that a test can see what was done to them."""

import itertools
import math
import random
from pathlib import Path

RATE_HZ = 50
RIG = """
kind = "hardware"
rate_hz = {rate_hz}
channels = [{{ name = "MQ-2" }}, {{ name = "MQ-3" }}, {{ name = "count", kind = "readback" }}]

[devices]
samples = "{samples}"

[devices.sensors]
driver = "custom"
class_name = "desk_rig:Sensors"
folder = '{here}'
options = {{ port = '{folder}' }}

[devices.valves]
driver = "custom"
class_name = "desk_rig:Valves"
folder = '{here}'
options = {{ folder = '{folder}' }}
manifold = {manifold}
"""
SCENARIO = """
rig = "rig.toml"

[protocol]
steps = [
    {{ name = "baseline", duration_s = {step_s} }},
    {{ name = "sample", duration_s = {step_s}, route = "sample" }},
    {{ name = "purge", duration_s = {step_s} }},
]

[[samples]]
counts = {{ ethanol = {each}, acetone = {each} }}
"""


def write_files(folder, each=1, prompts=False):
    """Returns the scenario, which names the rig."""
    (folder / "rig.toml").write_text(
        RIG.format(
            rate_hz=RATE_HZ,
            here=Path(__file__).parent,
            folder=folder,
            samples="prompt" if prompts else "manifold",
            manifold=[] if prompts else ["ethanol", "acetone"],
        )
    )
    (folder / "study.toml").write_text(SCENARIO.format(each=each, step_s=0.1))
    return folder / "study.toml"


def routes_set(folder):
    log = folder / "valves.log"
    return log.read_text().split() if log.exists() else []


class Sensors:
    """The last channel numbers the readings."""

    def __init__(self, port):
        """The port only keeps the rigs of two tests from locking each other out."""

    def open(self):
        self._numbers = itertools.count(1)

    def read(self):
        number = next(self._numbers)
        return [1 + 0.1 * math.sin(number / 9) + random.gauss(0, 0.002), random.gauss(2, 0.002), number]

    def close(self):
        del self._numbers


class Valves:
    def __init__(self, folder):
        self._log = Path(folder) / "valves.log"

    def open(self):
        self._outputs = None

    def set(self, outputs):
        self._outputs = outputs
        with self._log.open("a") as log:
            log.write(f"{outputs.route}\n")

    def holds(self, outputs):
        return outputs == self._outputs

    def close(self):
        self._outputs = None
