import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax

from enose.core import InputError, Transfer, make_recording, train_model
from enose.core.model.rule import Rule
from enose.study.models.answers import answers_for, cautions
from support.odours import ODOURS, SENSORS, labels_of, nearest_of, odours, pulses

NEW = odours(30, seed=1)
TRUTH = NEW["label"].values


@pytest.fixture(scope="module")
def model():
    return train_model(odours(20)).model


def test_known_odours_are_named_and_a_stranger_is_not(model):
    labels = labels_of(model, NEW)
    assert set(labels[labels != TRUTH]) <= {"unknown"}
    assert np.mean(labels == TRUTH) > 0.85
    for stranger in model.predict(odours(10, ["smoke"])):
        assert (stranger.label, stranger.reason) == ("unknown", "unlike the training data")
        assert np.isnan(stranger.confidence)


def test_clean_air_is_unknown(model):
    assert set(labels_of(model, odours(3, gains=0))) == {"unknown"}


def test_an_answer_depends_on_no_other_cycle_and_on_no_label(model):
    before = NEW.copy(deep=True)
    alone = model.predict(NEW.isel(cycle=[4]).assign_coords(label=("cycle", ["tar"])))[0]
    among = model.predict(NEW)[4]
    assert alone.probabilities == pytest.approx(among.probabilities)
    assert alone.unlikeness == pytest.approx(among.unlikeness)
    assert NEW.identical(before)


@pytest.mark.parametrize(
    "change", [{"period_s": 0.1}, {"onset_s": 45}, {"is_marked": False}, {"is_marked": False, "onset_s": 70}]
)
def test_another_rate_or_start_changes_no_label(model, change):
    other = odours(30, seed=1, **change)
    assert (nearest_of(model, other) == TRUTH).all()
    assert np.mean(labels_of(model, other) == TRUTH) > 0.8


def test_uneven_frames_are_read_by_their_times(model):
    kept = np.delete(np.arange(80), np.arange(21, 60, 3))
    uneven = NEW.isel(time=kept).assign(elapsed_s=(("cycle", "time"), np.tile(kept + 100.0, (90, 1))))
    uneven = uneven.assign_coords(length=("cycle", [len(kept)] * 90))
    assert np.mean(labels_of(model, uneven) == TRUTH) > 0.8


@pytest.mark.parametrize(
    ("where", "value"),
    [(np.s_[:, 30:48], 0), (np.s_[:, :, 1], 0), (np.s_[:, 25:40, 0], 2.0**32), (np.s_[:, :20], np.nan)],
)
def test_damage_is_mended(model, where, value):
    damaged = NEW.isel(cycle=slice(30)).copy(deep=True)
    damaged["signal"].values[where] = value
    assert (nearest_of(model, damaged) == TRUTH[:30]).all()


def test_a_cycle_that_is_mostly_lost_or_cut_short_gets_no_label(model):
    damaged = NEW.isel(cycle=slice(4)).copy(deep=True).assign_coords(length=("cycle", [80, 30, 0, 80]))
    damaged["signal"].values[0, :, :4] = np.nan
    *spoilt, sound = model.predict(damaged)
    assert [(each.label, each.nearest) for each in spoilt] == [("unknown", "")] * 3
    assert spoilt[0].reason == "80 % of its values are missing or faulty"
    assert sound.nearest == TRUTH[3]


def test_a_sensor_with_the_wrong_gain_is_unknown(model):
    assert set(labels_of(model, odours(5, gains=[1, 1, 1, -1, 5]))) == {"unknown"}


def test_channels_are_matched_by_name(model):
    assert (
        model.predict(NEW.isel(channel=[3, 0, 4, 2, 1]))[0].probabilities
        == model.predict(NEW)[0].probabilities
    )


@pytest.mark.parametrize(
    ("other", "complaint"),
    [
        (NEW.isel(channel=slice(4)), "These data lack 'e'"),
        (NEW.assign_coords(channel=list("abcdE")), "lack 'e'. The model never met 'E'"),
        (NEW.assign_coords(unit=("channel", ["ohm"] * 5)), "reads 'a' in V, but here it is in ohm"),
        (make_recording([[1, 2]], origin="imported"), "trained on curves over time, but this is a table"),
    ],
)
def test_a_mismatch_is_named(model, other, complaint):
    with pytest.raises(InputError, match=complaint):
        model.predict(other)


def test_adapting_to_another_device_reads_no_label(model):
    gains = [0.3, 2.5, 1, 4, 0.5]
    unlabelled = odours(20, seed=3, gains=gains).assign_coords(label=("cycle", ["mint"] * 60))
    adapted, later = model.adapted(unlabelled), odours(30, seed=1, gains=gains)
    assert np.mean(labels_of(model, later) == TRUTH) < 0.1
    assert np.mean(labels_of(adapted, later) == TRUTH) > 0.85
    assert set(labels_of(adapted, odours(5, ["smoke"], gains=gains))) == {"unknown"}
    assert "adapted to 60 unlabelled cycles" in adapted.cautions[0]


def test_too_few_cycles_leave_the_model_as_it_was_and_it_says_so(model):
    same = model.adapted(odours(1, gains=3))
    assert same.predict(NEW)[0].probabilities == model.predict(NEW)[0].probabilities
    assert same.cautions[0].startswith("The model was not adapted.")


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("adapts", [False, True])
def test_the_stored_rule_is_transfers_own(classes, adapts):
    codes = np.arange(60) % classes
    rows = np.random.default_rng(0).normal(5 + 2 * np.eye(3, 4)[codes], 0.5)
    transfer = Transfer().fit(rows, codes, X_target=2 * rows if adapts else None)
    assert_allclose(softmax(Rule.of(transfer)(rows), axis=1), transfer.predict_proba(rows), atol=1e-9)


def test_with_two_classes_no_far_stranger_slips_through_along_the_one_discriminant():
    model = train_model(odours(20, ["mint", "rose"])).model
    strangers = odours(400, ["smoke"], seed=1, spread=0.3)
    assert set(labels_of(model, strangers)) == {"unknown"}


def test_a_lone_stranger_among_the_cycles_adapted_to_stays_unknown(model):
    batch = odours(25, seed=3, gains=2)
    batch["signal"][7] = odours(1, ["smoke"], gains=2)["signal"].values[0]
    assert np.flatnonzero(labels_of(model.adapted(batch), batch) == "unknown").tolist() == [7]


def test_a_class_with_no_stated_levels_is_given_none():
    labels, ppm = np.repeat(["mint", "tar"], 12), np.tile([10, 20, 40, 80], 6)
    heights = np.array([ODOURS[label] for label in labels]) * ppm[:, None] / 40
    stated = np.where(labels == "mint", ppm.astype(str), "")
    recording = pulses(heights, per_cycle={"label": labels, "dose": stated})
    mint, tar = train_model(recording, concentrations=["dose"]).model.predict(recording.isel(cycle=[1, 13]))
    assert mint.concentrations["dose"].ppm == pytest.approx(20, rel=0.2)
    assert (tar.nearest, tar.concentrations) == ("tar", {})


def test_a_log_of_several_exposures_is_not_passed_off_as_one(model):
    logs = [NEW["signal"].values[0], NEW["signal"].values[:3].reshape(-1, 5)]
    logs[0] = np.vstack([logs[0], np.random.default_rng(0).normal(logs[0][-1], 0.01, (160, 5))])
    uncut = make_recording(np.array(logs), origin="imported", names=SENSORS, period_s=1.0)
    answers = answers_for(model, uncut)
    assert [answer.exposures for answer in answers] == [1, 3]
    assert "--cut onsets" in cautions(model, answers)[0]
