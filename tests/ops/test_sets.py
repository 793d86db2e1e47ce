from math import nan

from support.one_operator import assert_same, counting, f32, hazards_of, i32, refusal_of, result_of


def test_unique_pads_its_entries_with_zeros():
    x = i32([3, 1, 3, 2])
    expected = ([1, 2, 3, 0], [1, 3, 0, 0], [2, 0, 2, 1], [3], [1, 1, 2, 0])
    assert_same(result_of("unique", x, return_counts=True), tuple(map(i32, expected)))
    assert "unchecked-read" in hazards_of("unique", x)
    assert not hazards_of("unique", i32([2, 1]))


def test_the_first_nan_and_the_first_zero_stand_for_the_others():
    values, _, inverse, _ = result_of("unique", f32([nan, -0.0, 0.0, nan]), sorted=False)
    assert_same(values, f32([nan, -0.0, 0, 0]))
    assert_same(inverse, i32([0, 1, 1, 0]))


def test_an_empty_vector_has_no_entries():
    assert_same(result_of("unique", i32([]))[3], i32([0]))


def test_a_matrix_is_refused():
    assert "x of rank 1" in refusal_of("unique", counting(2, 2))
