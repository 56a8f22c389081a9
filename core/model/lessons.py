"""What a recording can teach: its classes and concentrations, and the groups by which to check them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import xarray as xr

from enose.core.arrays import Array, Floats, Ints
from enose.core.errors import InputError
from enose.core.limits import MAX_MODEL_CLASSES
from enose.core.lines import parse_cell
from enose.core.model.folds import runs_of_neighbours
from enose.core.model.model import UNKNOWN, has_class_in_two_groups
from enose.core.recording import cycle_column, split_groups

MIN_TRAINING_CYCLES = 4
MIN_LEVELS = 4
FEW_LEVELS = (
    f"A gas has fewer than {MIN_LEVELS} levels, so whole levels could not be held out. The intervals hold "
    "at the levels that were measured, and may not between them."
)
UNCUT = "If a file holds several, import it with --cut onsets for exposures, or --cut rows for features."
NO_GROUPS = (
    "No groups are declared, so runs of neighbouring cycles were held out. If cycles share a specimen, an "
    "animal or a day, the figures may still be too good: name that column with --group."
)


@dataclass(frozen=True)
class Lessons:
    classes: Array
    codes: Ints
    """−1 for a cycle with no class."""
    levels: dict[str, Floats]
    odour_groups: Ints
    """For the limit beyond which an odour is unknown. Runs would widen it until it rejected nothing."""
    groups: Ints
    """For validating classes."""
    level_groups: Ints
    """For validating concentrations."""
    warnings: list[str]

    @property
    def unmeasured(self) -> dict[str, list[str]]:
        """A gas's curve would read another class's response as that gas."""
        return {
            str(name): gases
            for code, name in enumerate(self.classes)
            if (gases := [gas for gas, ppm in self.levels.items() if np.isnan(ppm[self.codes == code]).all()])
        }


def usable_cycles(recording: xr.Dataset, label: str, columns: Sequence[str]) -> tuple[xr.Dataset, list[str]]:
    """The samples that have a label or a concentration, and what was left out."""
    is_sample = recording["role"].values == "sample"
    is_usable = is_sample & (_labels(recording, label) != "")
    for ppm in _stated_levels(recording, columns).values():
        is_usable |= is_sample & np.isfinite(ppm)
    if is_usable.all() and len(is_usable) < MIN_TRAINING_CYCLES:
        raise InputError(
            f"Training needs at least {MIN_TRAINING_CYCLES} samples, and has {len(is_usable)}. {UNCUT}"
        )
    if is_usable.sum() < MIN_TRAINING_CYCLES:
        raise InputError(
            f"Training needs at least {MIN_TRAINING_CYCLES} samples with a {label} or a concentration, and "
            f"{is_usable.sum()} of these {len(is_usable)} cycles are. `enose import --label` says where "
            "labels come from."
        )
    counts = {
        "Blanks, references and discarded cycles left out": (~is_sample).sum(),
        f"Cycles left out for having no {label}, or '{UNKNOWN}'": (is_sample & ~is_usable).sum(),
    }
    warnings = [f"{what}: {count}." for what, count in counts.items() if count]
    return recording if is_usable.all() else recording.isel(cycle=is_usable), warnings


def lessons_in(samples: xr.Dataset, label: str, group: str | None, columns: Sequence[str]) -> Lessons:
    labels = _labels(samples, label)
    stated = _stated_levels(samples, columns)
    levels = {name: ppm for name, ppm in stated.items() if len(np.unique(ppm[ppm > 0])) > 1}
    declared = split_groups(samples, group) if group else np.arange(len(labels))
    has_groups = len(np.unique(declared)) < len(declared)
    classes = np.unique(labels[labels != ""])
    codes = np.where(labels == "", -1, np.searchsorted(classes, labels))
    warnings = [] if has_groups else [NO_GROUPS]
    if constant := [name for name in stated if name not in levels]:
        warnings.append(f"No concentration of {', '.join(constant)}: that needs at least 2 levels.")
    if obstacle := _obstacle(classes, codes[codes >= 0], declared[codes >= 0], label):
        if not levels:
            raise InputError(obstacle)
        warnings += [f"The model gives no labels. {obstacle}"] if len(classes) > 1 else []
        classes, codes = classes[:0], np.full(len(labels), -1)
    lone = [name for code, name in enumerate(classes) if len(np.unique(declared[codes == code])) == 1]
    if lone:
        warnings.append(f"These classes have a single group, and count as always missed: {', '.join(lone)}.")
    groups = level_groups = declared if has_groups else runs_of_neighbours(codes)
    if levels and not has_groups:
        table = np.nan_to_num(np.column_stack(list(levels.values())), nan=-1)
        level_groups = np.unique(table, axis=0, return_inverse=True)[1].ravel()
        # Repeats of one mixture on both sides would show nothing of the levels in between.
        if min(len(np.unique(ppm[ppm > 0])) for ppm in table.T) < MIN_LEVELS:
            level_groups = runs_of_neighbours(level_groups)
            warnings.append(FEW_LEVELS)
    return Lessons(
        classes, codes, levels, declared if classes.size else level_groups, groups, level_groups, warnings
    )


def _obstacle(classes: Array, codes: Ints, groups: Ints, label: str) -> str:
    if len(classes) < 2:
        return f"Training needs at least 2 classes, and the only {label} is '{''.join(classes)}'."
    if len(classes) > MAX_MODEL_CLASSES:
        return f"The column '{label}' has {len(classes):,} classes; the limit is {MAX_MODEL_CLASSES:,}."
    if len(classes) == len(codes):
        return f"Each {label} occurs once, so none can be checked on a cycle that was not trained on. {UNCUT}"
    if not has_class_in_two_groups(codes, groups):
        return (
            "Each class is a single group, so none can be checked on a group that was not trained on. Record "
            "each class again, or pass --group none for figures that hold only within these sittings."
        )
    return ""


def _labels(recording: xr.Dataset, label: str) -> Array:
    column = cycle_column(recording, label)
    labels = column.astype(str)
    is_missing = (np.char.lower(labels) == UNKNOWN) | (column != column)
    return np.where(is_missing, "", labels)


def _stated_levels(recording: xr.Dataset, columns: Sequence[str]) -> dict[str, Floats]:
    levels = {}
    if "concentration" in recording:
        species = map(str, recording["species"].values)
        levels = dict(zip(species, recording["concentration"].values.T, strict=True))
    for name in columns:
        levels[name] = _as_numbers(name, cycle_column(recording, name))
    for name, ppm in levels.items():
        if (ppm < 0).any():
            raise InputError(f"'{name}' has a negative concentration, {np.nanmin(ppm):g}.")
    return levels


def _as_numbers(name: str, column: Array) -> Floats:
    """The columns of logs, sheets and file names are all kept as text."""
    if column.dtype.kind in "fiu":
        return column.astype(float)
    read = {text: parse_cell(text) for text in np.unique(column.astype(str)).tolist()}
    numbers = {text: cell[0] for text, cell in read.items() if cell and cell[1].lower() in ("", "ppm")}
    if unread := [text for text in read if text not in numbers]:
        raise InputError(f"The column '{name}' holds text, such as '{unread[0]}', so it is no concentration.")
    return np.array([numbers[text] for text in column.astype(str)])
