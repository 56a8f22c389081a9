"""The checks of single channels on real recordings, with no reference, for docs/check.md.

    python benchmarks/studies/check_logs.py [DATA_FOLDER]

None of them followed the check's routine. The calmest part of each stands in for a check with no sample.
"""

from collections import Counter

import numpy as np
from arguments import data_folder
from check import print_rows

from enose.core import make_recording
from enose.rig.health import channels
from enose.rig.health.settings import EMPTY, LEAST_SOAK_S, SOAK, CheckSettings
from enose.rig.health.trace import Trace

TEN_BITS = {"unit": "V", "low": 0, "high": 5, "resolution": 5 / 1023}
NO_RANGE = {"low": np.nan, "high": np.nan, "resolution": np.nan}
SETS = {  # the number of gas channels, what is known of them, and the share of a log that is left out
    "voc6_mq8": (8, TEN_BITS, 0.5),
    "hops": (7, {"unit": "ohm", **NO_RANGE}, 0),
    "smellnet": (6, {"unit": "", **NO_RANGE}, 0),
}


def verdicts(values, names, known):
    """At 1 Hz."""
    settings, frames = CheckSettings(), np.arange(len(values))
    is_soak = (frames >= settings.empty_s) & (len(frames) >= settings.empty_s + LEAST_SOAK_S)
    recording = make_recording(
        values[None],
        origin="imported",
        names=names,
        per_channel={"kind": "gas", "supply_v": np.nan, **known},
        phase=(is_soak[None].astype(int), [EMPTY, SOAK]),
    )
    trace, sound = Trace(recording), np.ones(len(names), bool)
    return [
        channels.noise(trace, sound, settings, []),
        channels.glitches(trace, sound, settings),
        channels.hum(trace, sound, settings),
    ]


def alarms(column):
    counts = Counter(name for verdict in column for name in verdict.channels)
    worst = "".join(f" ({name}: {count})" for name, count in counts.most_common(1))
    return f"{sum(verdict.status == 'failed' for verdict in column)}{worst}"


if __name__ == "__main__":
    folder, rows = data_folder(), []
    for name, (count, known, left_out) in SETS.items():
        logs = np.load(folder / name / f"{name}.npz")
        found = [
            verdicts(values[max(int(left_out * length), 1) : length, :count], logs["channels"][:count], known)
            for values, length in zip(logs["X"], logs["length"], strict=True)
        ]
        rows.append([f"`{name}`", len(found), *map(alarms, zip(*found, strict=True))])
    print_rows(["Data", "Logs", *(verdict.name for verdict in found[0])], rows)
