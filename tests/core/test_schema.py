import pickle
from typing import Annotated, Literal

import pytest
from pydantic import Field

from enose.core.errors import InputError
from enose.core.schema import RelativePath, Schema, SettingsError, read_toml, toml_text, validate


class Serial(Schema):
    driver: Literal["serial"]
    baud: int = 9600


class Modbus(Schema):
    driver: Literal["modbus"]
    address: int


class Bench(Schema):
    route: Literal["bypass", "sample"] = "bypass"
    rate_hz: float = Field(1.0, gt=0)
    devices: tuple[Annotated[Serial | Modbus, Field(discriminator="driver")], ...] = ()
    spare: Serial | None = None
    table: RelativePath | None = None


def problems_of(data):
    with pytest.raises(SettingsError) as raised:
        validate(Bench, data, "bench.toml")
    assert str(raised.value).startswith("bench.toml has")
    return raised.value.problems


def test_every_mistake_is_named_at_once_with_what_is_allowed():
    devices = [{"driver": "serial", "buad": 1}, {"driver": "modbsu"}, {"driver": "modbus"}, {}]
    data = {
        "route": "smaple",
        "rate_hz": 0,
        "devices": devices,
        "spare": {"driver": "serial", "x": 1},
        "rate": 1,
    }
    assert problems_of(data) == [
        "route: 'smaple' is not allowed. Did you mean 'sample'? Allowed: bypass, sample.",
        "rate_hz: should be greater than 0, got 0.",
        "devices.1.buad: unknown key. Did you mean 'baud'? Allowed: driver, baud.",
        "devices.2.driver: 'modbsu' is not allowed. Did you mean 'modbus'? Allowed: serial, modbus.",
        "devices.3.address: this key is required.",
        "devices.4: the key 'driver' is required.",
        "spare.x: unknown key. Allowed: driver, baud.",
        "rate: unknown key. Did you mean 'rate_hz'? Allowed: route, rate_hz, devices, spare, table.",
    ]


def test_nan_is_refused():
    assert "finite" in problems_of({"rate_hz": float("nan")})[0]


def test_an_error_survives_the_trip_from_a_worker_process():
    error = SettingsError("a.toml", ["x: wrong."])
    assert str(pickle.loads(pickle.dumps(error))) == str(error)


def test_paths_are_relative_to_the_file(tmp_path):
    assert validate(Bench, {"table": "mine.csv"}, "", tmp_path).table == tmp_path / "mine.csv"


def test_settings_round_trip_through_toml_as_notepad_saves_it(tmp_path):
    bench = validate(Bench, {"rate_hz": 2, "devices": [{"driver": "modbus", "address": 3}]}, "")
    path = tmp_path / "bench.toml"
    path.write_text(toml_text(bench), encoding="utf-8-sig", newline="\r\n")
    assert validate(Bench, read_toml(path), path) == bench


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"a = \n", "line 1"), ("a = 1".encode("utf-16"), "UTF-8"), (b"#" * 2**25, "limit")],
    ids=["syntax", "encoding", "size"],
)
def test_an_unreadable_file_names_the_cause(tmp_path, content, cause):
    (tmp_path / "bad.toml").write_bytes(content)
    with pytest.raises(InputError, match=f"bad.toml.*{cause}"):
        read_toml(tmp_path / "bad.toml")


def test_problems_are_counted():
    assert "has 1 problem:" in str(SettingsError("a.toml", ["x"]))
    assert "has 2 problems:" in str(SettingsError("a.toml", ["x", "y"]))


@pytest.mark.parametrize(
    ("line", "cure"),
    [
        (r'sheet = "C:\Users\me.csv"', "Windows path"),
        ("share = 0,3", "decimal point"),
        ("duration_s = 3 min", "the number alone"),
        ("pump = True", "lower case"),
        ("route = sample", "Put text in quotes"),
        ("route = “sample”", "straight quotes"),
    ],
)
def test_a_line_that_is_not_toml_is_quoted_with_its_cure(tmp_path, line, cure):
    (path := tmp_path / "a.toml").write_text(f"a = 1\r\n{line}\r\n", encoding="utf-8", newline="")
    with pytest.raises(InputError, match=cure) as error:
        read_toml(path)
    assert f"\n  {line}\n" in str(error.value)


def test_a_list_is_called_short_only_if_it_is():
    class Curve(Schema):
        points: tuple[float, ...] = Field(min_length=2)

    for points, said in [
        ([1], "points: needs at least 2 items, got [1]."),
        ([1, "a"], "points.2: should be"),
    ]:
        with pytest.raises(SettingsError) as error:
            validate(Curve, {"points": points}, "a.toml")
        [problem] = error.value.problems
        assert problem.startswith(said)


def test_a_name_may_be_a_number():
    class Pair(Schema):
        source: str

    assert validate(Pair, {"source": 1}, "a.toml").source == "1"
