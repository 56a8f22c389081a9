import numpy as np
import pytest

from enose.core import InputError, Recipe, import_logs
from enose.core.readers import formats
from support.logs import column, left_out, write


def folder_of(folder, names, **choices):
    for name in names.split():
        write(folder / name, "a,b\n5,2\n1,9\n")
    return import_logs(folder, Recipe(**choices))


@pytest.mark.parametrize(
    ("names", "labels", "domains"),
    [
        ("CO/1.csv CO/2.csv CO2/1.csv", "CO CO CO2", ""),
        ("Rum2/log.csv Rum10/log.csv Tea_1/log.csv", "Rum Rum Tea", ""),
        ("NO2.csv rum_2031-04-28_10-11-12.csv tea1.csv tea2.csv", "NO2 rum tea tea", ""),
        (
            "day1/rum_1.csv day1/tea_1.csv day2/rum_1.csv day2/tea_1.csv",
            "rum tea rum tea",
            "day1 day1 day2 day2",
        ),
        ("new/rum/a.csv old/rum/b.csv old/tea/c.csv", "rum rum tea", "new old old"),
        ("hot/tea.csv hot/rum.csv cold/tea.csv iced/rum.csv", "cold hot hot iced", ""),
        ("log1.csv log2.csv", "", ""),
    ],
)
def test_evident_labels(tmp_path, names, labels, domains):
    recording = folder_of(tmp_path, names)
    assert [" ".join(column(recording, role)).strip() for role in ("label", "domain")] == [labels, domains]


def test_a_pattern_names_the_parts(tmp_path):
    recording = folder_of(
        tmp_path, "x/rat3_tea12.csv y/rat4_rum1.csv", pattern="{domain}/{rat}_{label}{n}", group="rat"
    )
    found = [column(recording, name) for name in ("domain", "label", "n", "group")]
    assert found == [["x", "y"], ["tea", "rum"], ["12", "1"], ["rat3", "rat4"]]
    with pytest.raises(InputError, match="does not fit the pattern"):
        import_logs(tmp_path, Recipe(pattern="{label}-{n}"))
    with pytest.raises(InputError, match="--group names 'animal'"):
        import_logs(tmp_path, Recipe(group="animal"))


def test_a_sheet_in_the_folder_gives_labels_and_levels(tmp_path):
    sheet = write(tmp_path / "s.csv", "File;Class;Animal;ethanol_ppm\nx\\2.CSV;=1+1;r1;2,5\n1;tea;r2;\n")
    recording = folder_of(tmp_path, "x/1.csv x/2.csv", sheet=sheet, group="animal")
    assert (column(recording, "label"), column(recording, "group")) == (["tea", "=1+1"], ["r2", "r1"])
    assert recording["concentration"].sel(species="ethanol")[1] == 2.5
    with pytest.raises(InputError, match="could be"):
        folder_of(tmp_path, "y/1.csv", sheet=sheet)
    with pytest.raises(InputError, match="has no row for"):
        folder_of(tmp_path, "x/3.csv", sheet=sheet)


def test_a_sheet_labels_the_cycles_of_one_log(tmp_path):
    sheet = write(tmp_path / "s.csv", "label\ntea\ntea\nrum\n")
    recording = import_logs(write(tmp_path / "log.csv", "a\n" + "5\n1\n" * 3), Recipe(cycle_s=2, sheet=sheet))
    assert column(recording, "label") == ["tea", "tea", "rum"]
    assert column(recording, "group") == ["log.csv #1", "log.csv #1", "log.csv #1.2"]


def test_what_is_not_a_log_is_counted(tmp_path):
    write(tmp_path / "README.txt", "1,2\n")
    write(tmp_path / "sensors.json", '{\n"loads": [\n1,\n2\n]}')
    write(tmp_path / "empty.csv", "")
    assert left_out(folder_of(tmp_path, "a.csv"), "files") == {"not a log": 1, "no readings": 2}
    with pytest.raises(InputError, match="is empty"):
        import_logs([tmp_path / "a.csv", tmp_path / "empty.csv"])


def test_wildcards_are_expanded_and_brackets_in_a_name_are_not(tmp_path):
    folder_of(tmp_path, "a10.csv a2.csv b[1].csv b1.csv")
    assert column(import_logs(tmp_path / "a*.csv"), "file") == ["a2.csv", "a10.csv"]
    assert column(import_logs(tmp_path / "b[1].csv"), "file") == ["b[1].csv"]
    with pytest.raises(InputError, match="no such file or folder"):
        import_logs(tmp_path / "c*.csv")


def test_the_limit_on_files_is_the_last_count_allowed(tmp_path, monkeypatch):
    monkeypatch.setattr(formats, "MAX_LOG_FILES", 2)
    assert folder_of(tmp_path, "a.csv b.csv").sizes["cycle"] == 2
    with pytest.raises(InputError, match="limit"):
        folder_of(tmp_path, "c.csv")


@pytest.mark.parametrize(
    ("names", "labels", "levels"),
    [
        ("CO_10ppm_1.csv CO_500_ppb_1.csv NO2_0.5ppm_1.csv air_1.csv", "air CO CO NO2", [0, 10, 0.5, 0.5]),
        ("CO/5ppm.csv CO/20ppm.csv NO/5ppm.csv NO/20ppm.csv", "CO CO NO NO", [5, 20, 5, 20]),
        ("CO/5ppm/a.csv CO/5ppm/b.csv CO/20ppm/a.csv", "CO CO CO", [5, 5, 20]),
        ("CO_1ppm_NO_2ppm.csv CO_3ppm.csv", "CO_1ppm_NO_2ppm CO", [0, 3]),
    ],
)
def test_a_level_in_a_name_is_a_concentration_and_no_class(tmp_path, names, labels, levels):
    recording = folder_of(tmp_path, names)
    assert " ".join(column(recording, "label")) == labels
    assert recording["concentration"].sum("species").values.tolist() == levels


def test_an_empty_level_is_zero_only_beside_a_stated_one(tmp_path):
    sheet = write(tmp_path / "s.csv", "file,Gas,CO ppm,NO ppm\n1,CO,5,\n2,NO,n/a,2\n3,tea,,\n")
    recording = folder_of(tmp_path, "1.csv 2.csv 3.csv", sheet=sheet)
    np.testing.assert_array_equal(recording["concentration"], [[5, 0], [np.nan, 2], [np.nan, np.nan]])
    assert column(recording, "label") == ["CO", "NO", "tea"]


@pytest.mark.parametrize(("first", "levels"), [("5,5", [5.5, 1200]), ("5.5", [5.5, 1.2])])
def test_a_point_groups_thousands_only_beside_decimal_commas(tmp_path, first, levels):
    sheet = write(tmp_path / "s.csv", f"file;CO ppm\n1;{first}\n2;1.200\n")
    recording = folder_of(tmp_path, "1.csv 2.csv", sheet=sheet)
    assert recording["concentration"].values.ravel().tolist() == pytest.approx(levels)
