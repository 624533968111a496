"""What a student reads after `check`, for each way in which an answer can go."""

import numpy as np
import pytest

from extda.classroom import check, checking
from extda.classroom.checking import checker, expect


@pytest.fixture
def verdict(monkeypatch, capsys):
    """Return a function that checks an answer to a small exercise: make weights sum to one."""
    monkeypatch.setattr(checking, "_checkers", checking.all_checkers())

    @checker
    def scaled(answer):
        result = answer.array(np.array([1.0, 3.0]), shape=(2,))
        expect(np.isclose(result.sum(), 1), "The weights should sum to one.")
        assert answer(np.ones(50)).max() < 1

    def printed(function):
        function.__name__ = "scaled"
        check(function)
        return capsys.readouterr().out

    return printed


def blank(weights):
    raise NotImplementedError


def in_place(weights):
    weights /= weights.sum()
    return weights


def bad_axis(weights):
    return weights / weights.sum(axis=1)


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (lambda w: w / w.sum(), "✓ scaled is correct."),
        (blank, "scaled is not done yet"),
        (lambda w: w / 2, "sum to one.\nLast call: scaled([1., 3.]) returned [0.5, 1.5]"),
        (lambda w: None, "forget `return`"),
        (lambda w: w[:, None] / w.sum(), "of shape (2,)"),
        (lambda w: ["a", "b"], "array of numbers"),
        (lambda w: [w, 1], "type and shape"),
        (lambda w: list(w / w.sum()), "type and shape"),
        (lambda w: list(w / w.sum()), "scaled(<ndarray of shape (50,)>)"),
        (in_place, ".copy()"),
        (bad_axis, "raised AxisError"),
        (bad_axis, "return weights / weights.sum(axis=1)"),
        (lambda: 1, "Keep the arguments"),
    ],
)
def test_the_verdict_names_the_cause(verdict, function, words):
    assert words in verdict(function)


def test_a_renamed_function_and_a_result_are_told_apart(capsys):
    check(lambda: 1)
    assert "Keep the name" in capsys.readouterr().out
    check(np.ones(3))
    assert "Pass the function itself" in capsys.readouterr().out


def test_an_endless_answer_can_be_interrupted(verdict):
    def interrupted(weights):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        verdict(interrupted)


def test_two_chapters_cannot_share_a_name(verdict):
    def scaled(answer): ...

    scaled.__module__ = "another_chapter"
    with pytest.raises(ValueError, match="already has a checker"):
        checker(scaled)
