import numpy as np
import pandas as pd
import pytest

from coarselearn import InputError, Votes
from coarselearn.votes import VoteModel
from coarselearn.votes.likelihood import shared_mistakes
from coarselearn.votes.simulate import draw_votes


def crowd(n_classes, rows=1500, seed=0, **options):
    rng = np.random.default_rng(seed)
    prior = 1 / np.arange(1, n_classes + 1)
    labels = rng.choice(n_classes, rows, p=prior / prior.sum())
    return labels, draw_votes(labels, n_classes, rng=rng, **options), prior / prior.sum()


def true_accuracies(votes, labels):
    right = pd.Series(votes.classes[votes.answer] == labels[votes.row])
    return right.groupby(votes.annotators[votes.annotator]).mean()


def posterior(proba, likelihood):
    return proba * likelihood / (proba * likelihood).sum(axis=1, keepdims=True)


def test_the_simulator_draws_what_it_is_asked_for():
    drawn = [crowd(4, 300, seed, annotators=30, per_row=3, accuracy=0.8) for seed in range(20)]
    assert all((votes.tally().sum(axis=1) == 3).all() for _, votes, _ in drawn)
    accuracies = pd.concat(true_accuracies(votes, labels) for labels, votes, _ in drawn)
    assert accuracies.mean() == pytest.approx(0.8, abs=0.02) and accuracies.std() > 0.1
    with pytest.raises(InputError, match="per_row"):
        crowd(2, annotators=2, per_row=3)


@pytest.mark.parametrize(("n_classes", "annotators"), [(2, 20), (4, 20), (10, 20), (4, 200)])
def test_posteriors_beat_the_majority_and_are_calibrated(n_classes, annotators):
    labels, votes, prior = crowd(n_classes, annotators=annotators)
    found = posterior(prior, VoteModel(votes).start())
    accuracy = np.mean(found.argmax(axis=1) == labels)
    assert accuracy > np.mean(votes.tally().argmax(axis=1) == labels)
    assert found.max(axis=1).mean() == pytest.approx(accuracy, abs=0.025)


@pytest.mark.parametrize("n_classes", [2, 5])
def test_the_accuracies_hold_on_fresh_rows(n_classes):
    labels, votes, _ = crowd(n_classes, rows=6000)
    model = VoteModel(votes[:3000])
    model.start()
    table = model.annotators()
    errors = table["accuracy"] - true_accuracies(votes[3000:], labels[3000:])[table.index]
    assert table["votes"].sum() == 9000
    assert abs(np.average(errors, weights=table["votes"])) < 0.01
    assert np.average(abs(errors), weights=table["votes"]) < 0.03


@pytest.mark.parametrize("shape", [(500, 1), (500, 3), (200, 10)])
@pytest.mark.parametrize("n_classes", [2, 5])
def test_pure_noise_earns_no_accuracy(shape, n_classes):
    model = VoteModel(Votes(np.random.default_rng(0).integers(n_classes, size=shape)))
    model.start()
    assert model.annotators()["accuracy"].isna().all()


def test_features_alone_show_who_is_right_when_each_row_has_one_vote():
    labels, votes, _ = crowd(4, annotators=5, per_row=1)
    rng = np.random.default_rng(1)
    proba = np.exp(2 * (2 * np.eye(4)[labels] + rng.normal(size=(len(labels), 4))))
    proba = posterior(proba, np.bincount(labels))
    model = VoteModel(votes)
    model.start()
    for _ in range(8):
        model.update(proba)
    assert abs(model.annotators()["accuracy"] - true_accuracies(votes, labels)).max() < 0.06


def test_an_annotator_who_swaps_two_classes_is_read_backwards():
    labels = np.arange(400) % 2
    answers = pd.DataFrame({"ann": labels, "bo": labels, "cy": 1 - labels}, dtype=float)
    answers.loc[:9, ["ann", "bo"]] = np.nan
    assert VoteModel(Votes(answers)).start()[:10].argmax(axis=1).tolist() == labels[:10].tolist()


def test_an_answer_does_not_vouch_for_its_annotator():
    """Two newcomers have one vote each. The model believes one of them and not the other."""
    answers = pd.DataFrame({"ann": [0, 1] * 100 + [None] * 3, "bo": [0, 1] * 100 + [None] * 3})
    answers.loc[200, "believed"] = answers.loc[201, "doubted"] = 0
    proba = np.array([[0.5, 0.5]] * 200 + [[1, 0], [0, 1], [0.5, 0.5]])
    likelihood = VoteModel(Votes(answers)).update(proba)
    assert likelihood[200] == pytest.approx(likelihood[201], rel=0.05)
    assert likelihood[202].tolist() == [1, 1]


def test_a_label_can_overrule_hundreds_of_votes():
    votes = Votes(np.repeat(np.arange(20)[:, None] % 2, 400, axis=1))
    proba = np.eye(2)[np.arange(20) % 2]
    proba[0] = 0, 1
    assert VoteModel(votes).update(proba).astype(np.float32).min() > 0


def test_weights_are_relative_and_rows_of_weight_zero_teach_nothing():
    _, votes, _ = crowd(3, rows=300)
    weights = np.where(np.arange(300) < 200, 50.0, 0)
    assert VoteModel(votes, weights).start()[:200] == pytest.approx(
        VoteModel(votes[:200]).start(), abs=0.05
    )


def test_a_mistake_is_shared_only_if_it_stands_out():
    counts, overall = 5 + 100 * np.eye(4), np.full(4, 0.25)
    assert shared_mistakes(counts, overall).tolist() == np.eye(4).tolist()
    counts[1, 2] = 60
    shared = shared_mistakes(counts, overall)
    assert np.argwhere(shared != np.eye(4)).tolist() == [[1, 1], [1, 2]]
    counts[1, 2] = 6000
    assert shared_mistakes(counts, overall)[1] == pytest.approx([0, 0.5, 0.5, 0])


def test_a_crowd_of_newcomers_is_known_to_share_a_mistake():
    """Nobody gives enough votes to show confusions of their own."""
    rng = np.random.default_rng(0)
    labels = rng.integers(5, size=(1500, 1))
    answers = np.where(rng.random((1500, 3)) < 0.1, rng.integers(5, size=(1500, 3)), labels)
    answers[(answers == 0) & (labels == 0) & (rng.random((1500, 3)) < 0.4)] = 1
    rows = np.arange(1500)
    votes = Votes.from_long(rows.repeat(3), np.arange(4500) % 2250, answers.ravel(), ids=rows)
    split = (np.sort(answers) == [0, 1, 1]).all(axis=1)
    assert np.mean(labels[split] == 0) > 0.7
    assert np.mean(VoteModel(votes).start()[split].argmax(axis=1) == 0) > 0.7


def test_rows_with_no_vote_at_all_say_nothing():
    model = VoteModel(Votes([["a", "b"], [None, None]])[[1]])
    assert model.start().tolist() == model.update(np.array([[0.3, 0.7]])).tolist() == [[1, 1]]


def test_lone_votes_are_taken_at_their_word_until_something_checks_them():
    _, votes, _ = crowd(8, rows=270, annotators=10, per_row=1, accuracy=0.55)
    likelihood = VoteModel(votes).start()
    assert likelihood.argmax(axis=1).tolist() == votes.answer.tolist()
    assert np.sort(likelihood)[:, -2].max() < 0.25
