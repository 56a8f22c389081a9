"""A model's answers beside the cycles that they are for, as a table, as lines and as JSON."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from enose.core.model.model import UNKNOWN, Concentration, Model, Prediction
from enose.core.wording import counted

NAME_COLUMNS = ("specimen", "file", "source")
MUCH_LONGER = 1.5
NO_LEVEL = Concentration(np.nan, np.nan, np.nan)


@dataclass(frozen=True)
class Answer:
    cycle: int
    """From 1."""
    name: str
    stated: str
    """The label that the data carry, which the model never reads."""
    prediction: Prediction
    exposures: int = 1
    """In a log that was not cut into cycles there may be several. The answer is for the first."""

    def __str__(self) -> str:
        prediction = self.prediction
        parts = [prediction.label, prediction.reason]
        parts += [] if np.isnan(prediction.confidence) else [f"confidence {_percent(prediction.confidence)}"]
        parts += [f"{text} ppm" for text in _found(prediction)]
        return f"Cycle {self.cycle} ({self.name}): {', '.join(filter(None, parts))}"

    def as_json(self) -> dict[str, Any]:
        about = {"cycle": self.cycle, "name": self.name, "stated": self.stated}
        return about | asdict(self.prediction) | {"exposures": self.exposures}


def answers_for(model: Model, recording: xr.Dataset, first: int = 1) -> list[Answer]:
    def column(*names: str) -> list[str]:
        filled = (recording[name].values.astype(str).tolist() for name in names if name in recording.coords)
        return next((texts for texts in filled if any(texts)), [""] * recording.sizes["cycle"])

    names, stated, predictions = column(*NAME_COLUMNS), column(model.label_column), model.predict(recording)
    rows = zip(names, stated, predictions, _exposures(model, recording), strict=True)
    return [Answer(number, *row) for number, row in enumerate(rows, first)]


def _exposures(model: Model, recording: xr.Dataset) -> list[int]:
    """Only a cycle much longer than those of the training is searched for more than one."""
    counts = [1] * recording.sizes["cycle"]
    if (timing := model.intake.timing) is None or "heater" in recording:
        return counts
    lengths = recording["length"].values
    usual_frames = (timing.onset_s + timing.response_s) / recording.attrs["period_s"]
    for index in np.flatnonzero(lengths > MUCH_LONGER * usual_frames):
        from enose.core.onsets import find_onsets

        values = recording["signal"][index, : lengths[index]].sel(channel=list(model.intake.units)).values
        counts[index] = max(len(find_onsets(values)), 1)
    return counts


def full_table(model: Model, answers: Sequence[Answer]) -> pd.DataFrame:
    """Every figure, for a file."""
    rows = []
    for answer in answers:
        row = answer.as_json()
        del row["probabilities"], row["concentrations"]
        for species in (each.species for each in model.quantifiers):
            level = answer.prediction.concentrations.get(species, NO_LEVEL)
            row |= {f"{species} ppm": level.ppm, f"{species} low": level.low, f"{species} high": level.high}
        rows.append(row | {f"p({name})": answer.prediction.probabilities.get(name) for name in model.classes})
    return pd.DataFrame(rows)


def short_table(model: Model, answers: Sequence[Answer]) -> pd.DataFrame:
    """What fits a terminal. Columns with nothing in them are left out."""
    predictions = [answer.prediction for answer in answers]
    has_truth = any(answer.stated in model.classes for answer in answers)
    table = pd.DataFrame(
        {
            "Cycle": [answer.cycle for answer in answers],
            "Name": _without_shared_file([answer.name for answer in answers]),
            "Stated": [answer.stated if has_truth else "" for answer in answers],
            "Label": [each.label for each in predictions],
            "Confidence": [_percent(each.confidence) for each in predictions],
            "Found (ppm)": ["\n".join(_found(each)) for each in predictions],
            "Note": [_notes(answer) for answer in answers],
        }
    )
    return table.loc[:, (table != "").any()]


def tally(model: Model, answers: Sequence[Answer]) -> str:
    unknown = sum(answer.prediction.label == UNKNOWN for answer in answers)
    text = f"{counted(len(answers), 'cycle')}, {unknown:,} unknown."
    known = [answer for answer in answers if answer.stated in model.classes]
    if known:
        right = sum(answer.prediction.label == answer.stated for answer in known)
        nearest = sum(answer.prediction.nearest == answer.stated for answer in known)
        text += f" Of the {len(known):,} that state one of the model's classes, {right:,} got that label"
        text += f", and {nearest - right:,} more had it as the nearest." if nearest > right else "."
    if any(answer.prediction.unlikeness > 1 for answer in answers):
        text += " A cycle is unknown when its distance from the training data is over the limit."
    return text


def cautions(model: Model, answers: Sequence[Answer]) -> list[str]:
    """The model's own, and what to do about uncut logs and a batch that it does not know."""
    found = list(model.cautions)
    if uncut := sum(answer.exposures > 1 for answer in answers):
        found.append(
            f"In {counted(uncut, 'cycle')}, only the first of several exposures was answered. To answer "
            "each, `enose import --cut onsets` the logs first."
        )
    unlike = sum(answer.prediction.unlikeness > 1 for answer in answers)
    if unlike > len(answers) / 4 and len(answers) >= 10 and model.classifier and not model.is_adapted:
        advice = "If these are the same odours in a new batch, carrier or device, try --adapt."
        if model.quantifiers:
            advice += " If they are at new levels, train with a group for each level, as by --group ppm."
        found.append(f"Many cycles are unlike the training data. {advice}")
    return found


def _without_shared_file(names: list[str]) -> list[str]:
    """Where each folder holds a log of the same name, the folder alone tells them apart."""
    folders, _, files = zip(*(name.rpartition("/") for name in names), strict=True) if names else ((), (), ())
    return list(folders) if all(folders) and len(set(files)) == 1 < len(set(folders)) else names


def _notes(answer: Answer) -> str:
    several = f"first of {answer.exposures} exposures" if answer.exposures > 1 else ""
    return "; ".join(filter(None, [_note(answer.prediction), several]))


def _note(prediction: Prediction) -> str:
    if prediction.label != UNKNOWN:
        return f"{_percent(prediction.lost)} mended" if prediction.lost >= 0.01 else ""
    if np.isnan(prediction.unlikeness):
        return prediction.reason
    nearest = f"; nearest {prediction.nearest}" if prediction.nearest else ""
    return f"{np.ceil(10 * prediction.unlikeness) / 10:.1f} × limit{nearest}"


def _percent(share: float) -> str:
    return "" if np.isnan(share) else ">99 %" if share > 0.99 else f"{100 * share:.0f} %"


def _found(prediction: Prediction) -> list[str]:
    """The gases whose interval excludes zero."""

    def number(ppm: float) -> str:
        return f"{ppm:.0f}" if ppm >= 100 else f"{ppm:.3g}"

    return [
        f"{name}: {number(level.ppm)} ({number(level.low)} to {number(level.high)})"
        for name, level in prediction.concentrations.items()
        if level.low > 0
    ]
