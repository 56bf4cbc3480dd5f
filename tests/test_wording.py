"""The short texts that every format shares."""

from support import call, compare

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


def test_keys_that_replaced_others_are_shown_with_their_values(tmp_path):
    off, on = ([call(body=body, status=401)] for body in ({"code": 7, "message": "No"}, {"errors": ["Sign in"]}))
    [line] = wording.lines(compare(tmp_path, off, on).comparisons[0])
    assert (line.before, line.after) == ('{"code": 7, "message": "No"}', '{"errors": ["Sign in"]}')


def test_a_renamed_key_is_shown_by_its_value(tmp_path):
    [line] = wording.lines(compare(tmp_path, {"first_name": "Ada"}, {"firstName": "Ada"}).comparisons[0])
    assert (line.before, line.after) == ('"Ada"', '"Ada"')


def test_calls_that_replaced_others_are_shown_by_their_routes(tmp_path):
    off, on = ([call(), call(f"DELETE /api/notes/{name}")] for name in ("draft", "welcome-note"))
    [line] = wording.lines(compare(tmp_path, off, on).comparisons[0])
    assert (line.before, line.after) == ("DELETE /api/notes/draft", "DELETE /api/notes/welcome-note")


def test_a_key_that_is_renamed_within_a_new_envelope_keeps_its_path(tmp_path):
    off, on = (
        [call(body={"error": error}, status=404)]
        for error in ({"code": 4711, "text": "No"}, {"error_code": 4711, "hints": []})
    )
    [line] = wording.lines(compare(tmp_path, off, on).comparisons[0])
    assert sorted(line.cause.subjects) == ["error.code", "error.error_code", "error.hints", "error.text"]
