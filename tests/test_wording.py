"""The short texts that every format shares."""

from support import compare

from flagdiff.render import wording


def sides(folder, off, on):
    return wording.sides(compare(folder, {"v": off}, {"v": on}).findings[0])


def test_a_long_text_is_shown_from_near_its_difference(tmp_path):
    before, after = sides(tmp_path, "so " * 50 + "long, friend", "so " * 50 + "short, friend")
    assert (before[:2], before[-14:], after[-15:]) == ('"…', ' long, friend"', ' short, friend"')


def test_texts_that_look_alike_are_spelled_out(tmp_path):
    assert sides(tmp_path, "caf\u00e9", "cafe\u0301") == (r'"caf\u00e9"', r'"cafe\u0301"')


def test_unrelated_fields_that_are_off_by_one_are_two_causes(tmp_path):
    report = compare(
        tmp_path, {"pages": 2, "stock": 7, "a": 1.5, "b": 2.5}, {"pages": 3, "stock": 8, "a": 150, "b": 250}
    )
    assert sorted(cause.subjects for cause in report.comparisons[0].causes) == [["a", "b"], ["pages"], ["stock"]]
