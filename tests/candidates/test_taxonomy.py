import pytest

from coarselearn import InputError
from coarselearn.candidates.taxonomy import Taxonomy

PAIRS = [
    ("gull", "Herring"),
    ("gull", "ivory"),
    ("seabird", "Gull "),
    ("seabird", "tern"),
    ("white", "ivory"),
    ("white", "swan"),
    ("owl", "owl"),
]
BIRDS = Taxonomy(PAIRS, used=["wren", "herring", "not gull", "gull"])


def test_the_classes_are_the_leaves_and_the_other_names_in_use():
    assert BIRDS.classes == ["Herring", "ivory", "owl", "swan", "tern", "wren"]


@pytest.mark.parametrize(
    ("names", "initials"),
    [
        ([], "Hiostw"),
        (["HERRING"], "H"),
        (["seabird"], "Hit"),
        (["gull", "white"], "His"),
        (["Not  seabird"], "osw"),
        (["not gull", "not wren"], "ost"),
        (["seabird", "not white"], "Ht"),
        (["wren", "not seabird"], "osw"),
    ],
)
def test_names_stand_for_their_classes(names, initials):
    assert "".join(name[0] for name in BIRDS.candidates(names)) == initials


def test_a_class_that_the_taxonomy_calls_not_something_stays_a_class():
    mail = Taxonomy([("mail", "spam"), ("mail", "not spam"), ("mail", "draft")])
    assert mail.candidates(["not spam"]) == ["not spam"]


def test_any_depth():
    chain = Taxonomy((f"level {depth}", f"level {depth + 1}") for depth in range(3000))
    assert chain.candidates(["level 0"]) == ["level 3000"]


@pytest.mark.parametrize(
    ("names", "message"), [(["not gul"], "'not gul' names no"), (["ivory", "not gull"], "every")]
)
def test_names_that_leave_nothing_get_a_message(names, message):
    with pytest.raises(InputError, match=message):
        BIRDS.candidates(names)


def test_a_cycle_is_spelt_out():
    with pytest.raises(InputError, match="cycle") as error:
        Taxonomy([("a", "b"), ("b", "c"), ("c", "a"), ("c", "d")])
    assert all(step in str(error.value) for step in ("'a' → 'b'", "'b' → 'c'", "'c' → 'a'"))
