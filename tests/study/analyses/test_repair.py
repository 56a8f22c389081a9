import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from enose.core import InputError
from enose.study.damage import Damage
from enose.study.report.blocks import REBUILT_NOTE, Page
from enose.study.report.rendering import render
from support.studies import cycles, outcome_of


@pytest.fixture(scope="module")
def outcome():
    methods = ["l1_pca", "feature_feedback"]
    return outcome_of(cycles(), "repair", {"loss": [0.1, 0.3]}, folds=2, methods=methods)


def figure(outcome, name):
    return next(each for each in Page("", "", "", "good", outcome.sections).figures() if each.name == name)


def test_repair_undoes_the_damage_and_leaves_clean_cycles_alone(outcome):
    rms = {name.removeprefix("repair.").removesuffix(".rms"): v for name, v in outcome.metrics.items()}
    assert rms["none.clean"] == rms["interpolation.clean"] == 0
    assert rms["none.loss_30"] > rms["none.loss_10"] > 5 * rms["default.loss_30"] > 0
    assert outcome.metrics["repair.default.loss_30.accuracy"] == 100


def test_folds_in_threads_give_the_same_results():
    def metrics(threads):
        with threadpool_limits(threads):
            return outcome_of(cycles(), "repair", {"loss": [0.3]}, folds=2, methods=["l1_pca"]).metrics

    np.testing.assert_equal(metrics(2), metrics(1))


def test_estimated_values_are_marked(outcome):
    numbers = figure(outcome, "repair-examples").numbers()
    given, mended = (numbers[numbers["Version"] == name] for name in ("No repair", "Repair"))
    assert not given["Estimated"].any()
    assert mended["Estimated"].sum() == 12
    assert mended["Estimated"].tolist() == (given["Value"] == 0).tolist()


def test_a_rebuilt_method_is_said_to_be_so(outcome):
    accuracies, errors = outcome.tables
    assert (accuracies.note, errors.note) == (REBUILT_NOTE, "")
    assert b"rebuilt from its description" in render(figure(outcome, "repair-methods"), "svg", False)


@pytest.mark.parametrize(
    ("keys", "lost"),
    [({"loss": [0.2]}, 0.2), ({"outage": [0.3]}, 0.3), ({"dead": [1]}, 0.25), ({"occlusion": [0.25]}, 0.25)],
)
@pytest.mark.parametrize("lost_as", ["zero", "nan"])
def test_damage_loses_the_stated_share_of_a_copy(keys, lost, lost_as):
    damage, signal = Damage(**keys, lost_as=lost_as), cycles()["signal"].values
    values, mask = damage.apply(damage.conditions[0], signal, period_s=1, spread=np.ones(4), seed=0)
    assert mask.mean(axis=(1, 2)) == pytest.approx(lost)
    np.testing.assert_array_equal(values, np.where(mask, 0 if lost_as == "zero" else np.nan, signal))
    assert signal.all()


@pytest.mark.parametrize(
    ("damage", "message"),
    [({}, "needs something to mend"), ({"dead": [4]}, "leave none"), ({"loss": [0.001]}, "change nothing")],
)
def test_damage_that_cannot_be_done_is_refused(damage, message):
    with pytest.raises(InputError, match=message):
        outcome_of(cycles(), "repair", damage)
