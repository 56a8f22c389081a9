import numpy as np
import pytest

from enose.core import InputError, import_logs, make_recording, train_model
from enose.core.model.rule import kernel_rules
from support.odours import labels_of, mixtures, nearest_of, odours, pulses


def table(rows, **columns):
    return make_recording(rows, origin="imported", per_cycle=columns)


def test_replicates_do_not_flatter_whether_or_not_groups_are_declared():
    random, groups = np.random.default_rng(0), np.repeat(np.arange(40), 5)
    rows = random.normal(size=(40, 12))[groups] + random.normal(0, 0.01, (200, 12))
    declared = train_model(table(rows, label=groups % 4, group=groups))
    silent = train_model(table(rows, label=groups % 4))
    assert max(declared.score.accuracy, silent.score.accuracy) < 0.45
    assert declared.warnings == []
    assert silent.warnings[0].startswith("No groups are declared")
    assert (
        max(max(each.probabilities.values()) for each in declared.model.predict(table(rows[:20] + 0.1))) < 0.7
    )


def test_confidence_is_the_share_that_is_right():
    model, new = train_model(odours(60, spread=0.9)).model, odours(300, seed=1, spread=0.9)
    named = [(each, true) for each, true in zip(model.predict(new), new["label"].values, strict=True)]
    confidence, right = np.array([(a.confidence, a.label == true) for a, true in named if not a.reason]).T
    assert 0.6 < right.mean() < 0.92
    assert len(right) / 900 == pytest.approx(0.95, abs=0.03)
    for half in np.array_split(np.argsort(confidence), 2):
        assert confidence[half].mean() == pytest.approx(right[half].mean(), abs=0.07)


def test_a_few_right_answers_do_not_earn_certainty():
    model = train_model(odours(3)).model
    assert np.median([max(each.probabilities.values()) for each in model.predict(odours(10, seed=1))]) < 0.97


def test_the_length_of_a_record_is_no_feature():
    recording = odours(12, ["mint", "mint"]).assign_coords(
        label=("cycle", ["long", "short"] * 12), length=("cycle", [80, 55] * 12)
    )
    training = train_model(recording)
    assert training.model.intake.timing.response_s == 35
    assert training.score.low < 0.5


def test_what_cannot_be_learnt_from_is_left_out_and_counted():
    recording = odours(8, columns={"role": ["blank"] + ["sample"] * 23})
    recording = recording.assign_coords(
        label=("cycle", ["mint", "", "Unknown", *recording["label"].values[3:]])
    )
    recording["signal"][3], recording["signal"][::2, :, 4] = np.nan, 0
    training = train_model(recording)
    assert (training.n_cycles, training.model.classes) == (20, ["mint", "rose", "tar"])
    assert [text.rpartition(": ")[2] for text in training.warnings[:4]] == ["1.", "2.", "e.", "1."]
    assert nearest_of(training.model, odours(1, seed=1)).tolist() == ["mint", "rose", "tar"]


def test_chosen_channels_and_another_label_column_are_used():
    recording = odours(6, columns={"kind of": ["x", "y", "y"] * 6})
    model = train_model(recording, label="kind of", channels=["c", "a"]).model
    assert nearest_of(model, odours(1, seed=1).isel(channel=[0, 2])).tolist() == ["x", "y", "y"]


def test_heater_steps_are_channels_and_must_match():
    def modulated(seed, cold):
        heater = np.tile(np.where(np.arange(80) % 10 < 5, 1, cold), (18, 1))
        return odours(6, seed=seed).assign(heater=(("cycle", "time"), heater))

    model = train_model(modulated(0, 0.3)).model
    assert model.intake.heater_steps[:2] == ["a at heater 0.3", "a at heater 1"]
    assert nearest_of(model, modulated(1, 0.3)).tolist() == ["mint", "rose", "tar"] * 6
    for other in (modulated(1, 0.5), odours(1)):
        with pytest.raises(InputError, match="The heater steps differ"):
            model.predict(other)


def test_each_domain_is_held_out_with_and_without_adaptation():
    is_new = np.arange(90) >= 45
    gains = np.where(is_new[:, None], [0.1, 6, 1, 6, 0.2], 1)
    shifts = train_model(odours(30, gains=gains, columns={"domain": np.where(is_new, "new", "old")})).shifts
    assert [(shift.domain, shift.n_cycles) for shift in shifts] == [("old", 45), ("new", 45)]
    assert min(shift.accuracy for shift in shifts) < 0.7 < 0.95 < min(s.adapted_accuracy for s in shifts)


def test_a_table_with_gaps_trains_and_predicts():
    codes = np.arange(60) % 3
    rows = np.random.default_rng(0).normal(5 + 3 * np.tile(np.eye(3), 2)[codes], 0.2)
    rows[::7, 1], rows[3, 2] = np.nan, np.inf
    model = train_model(table(rows[:45], label=codes[:45])).model
    assert nearest_of(model, table(rows[45:])).tolist() == list("012") * 5


def test_intervals_hold_nine_mixtures_in_ten():
    model, new = train_model(mixtures(120)).model, mixtures(400, seed=1)
    answers = model.predict(new)
    assert {each.label for each in answers} == {"", "unknown"}
    found = np.array(
        [[list(vars(level).values()) for level in each.concentrations.values()] for each in answers]
    )
    is_known = np.array([not each.reason for each in answers])
    assert np.isnan(found[~is_known, :, 1:]).all()
    (ppm, low, high), true = found[is_known].transpose(2, 0, 1), new["concentration"].values[is_known]
    assert np.mean((low <= true) & (true <= high)) == pytest.approx(0.9, abs=0.05)
    assert np.median(np.abs(ppm - true)) < 2.5
    assert np.median(high - low) < 15
    with pytest.raises(InputError, match="only concentrations"):
        model.adapted(new)


def test_a_column_is_learnt_as_a_concentration_beside_the_labels():
    ppm = np.linspace(20, 100, 45)
    model = train_model(
        odours(15, spread=0.01, gains=ppm[:, None] / 50, columns={"dose": ppm}), concentrations=["dose"]
    ).model
    answer = model.predict(odours(1, ["rose"], spread=0, gains=1.2))[0]
    assert (answer.nearest, answer.concentrations["dose"].ppm) == ("rose", pytest.approx(60, rel=0.05))


def test_the_kernel_rule_is_kernel_ridge_regression():
    rows, targets = np.split(np.random.default_rng(0).normal(size=(30, 6)), [4], axis=1)
    rule = next(kernel_rules(rows, targets, np.ones(4), [0.1]))
    points = rule.compression(rows)
    kernel = points @ points.T + np.exp(-((points[:, None] - points) ** 2).sum(axis=2) / 2)
    centring = np.eye(30) - 1 / 30
    kernel = centring @ kernel @ centring
    expected = kernel @ np.linalg.solve(kernel + 0.1 * np.eye(30), centring @ targets) + targets.mean(axis=0)
    assert rule(rows) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("recording", "options", "complaint"),
    [
        (pulses(np.ones((9, 5))), {}, "0 of these 9 cycles"),
        (odours(6, ["mint"]), {}, "at least 2 classes, and the only label is 'mint'"),
        (odours(2, columns={"group": ["m", "r", "t"] * 2}), {}, "Each class is a single group"),
        (odours(2, columns={"dish": np.arange(6)}), {"label": "dish"}, "Each dish occurs once"),
        (odours(2), {"label": "lable"}, "Did you mean 'label'"),
        (odours(2), {"channels": ["z"]}, "no channel 'z'"),
        (odours(2), {"exposure": "smaple"}, "Did you mean 'sample'"),
        (odours(2), {"concentrations": ["label"]}, "holds text"),
        (mixtures(6), {}, "that needs 10 cycles"),
        (table(np.ones((6, 2)), label=list("ababab")), {}, "nothing to learn"),
        (table(np.full((6, 2), np.nan), label=list("ababab")), {}, "lost most of its values"),
    ],
)
def test_what_cannot_be_trained_is_refused(recording, options, complaint):
    with pytest.raises(InputError, match=complaint):
        train_model(recording, **options)


def test_most_strangers_are_rejected_on_real_cycles(public_data):
    recording = import_logs(public_data / "voc6_mq8" / "voc6_mq8.npz")
    labels, is_test = recording["label"].values, np.arange(72) % 4 == 1
    rejected, kept = [], []
    for stranger in np.unique(labels):
        model = train_model(recording.isel(cycle=~is_test & (labels != stranger))).model
        is_unknown = labels_of(model, recording) == "unknown"
        rejected += is_unknown[labels == stranger].tolist()
        kept += (~is_unknown)[is_test & (labels != stranger)].tolist()
    assert np.mean(rejected) > 0.7
    assert np.mean(kept) > 0.9


def test_gases_that_come_one_at_a_time_are_first_told_apart():
    def doses(seed):
        ppm = np.random.default_rng(seed).uniform(20, 100, (30, 3))
        ppm[:, 2] = 50
        levels = {
            name: (ppm * np.eye(3)[index]).ravel() for index, name in enumerate(["mint", "rose", "tar"])
        }
        return odours(
            30, seed=seed, spread=0.02, gains=(ppm.reshape(-1, 1) / 50) ** 0.6, concentration_ppm=levels
        )

    training, new = train_model(doses(0)), doses(1)
    found = [[level.ppm for level in each.concentrations.values()] for each in training.model.predict(new)]
    assert np.array(found) == pytest.approx(new["concentration"].values[:, :2], rel=0.12)
    assert "No concentration of tar: that needs at least 2 levels." in training.warnings


def test_too_few_cycles_point_to_cutting():
    with pytest.raises(InputError, match=r"has 3\. If a file holds several"):
        train_model(odours(1))
