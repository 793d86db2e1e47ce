from math import inf, nan

from support.one_operator import assert_same, counting, f32, hazards_of, i32, passes_for_rounding, result_of


def image(row):
    return row.reshape(1, 1, 1, -1)


def test_padding_never_wins_and_alone_gives_the_least_value():
    x, attrs = image(f32([-5])), {"pool_size": (1, 2), "padding": (0, 2, 0, 0)}
    assert_same(result_of("nn.max_pool2d", x, **attrs), image(f32([-inf, -5])))
    assert "reduction-limit" in hazards_of("nn.max_pool2d", x, **attrs)


def test_nan_wins_and_negative_zero_loses():
    x = image(f32([0.0, -0.0, -0.0, 0.0, nan]))
    assert_same(result_of("nn.max_pool2d", x, pool_size=(1, 2)), image(f32([0.0, -0.0, 0.0, nan])))


def test_the_overhang_is_not_counted_even_when_padding_is():
    attrs = {"pool_size": (1, 3), "strides": (1, 3), "padding": (0, 0, 0, 1), "ceil_mode": True}
    x = counting(1, 1, 1, 4)
    assert_same(result_of("nn.avg_pool2d", x, **attrs), image(f32([2, 4])))
    assert_same(result_of("nn.avg_pool2d", x, **attrs, count_include_pad=True), image(f32([2, 2])))


def test_an_integer_mean_goes_toward_zero():
    assert_same(result_of("nn.avg_pool2d", image(i32([-3, 0, 3])), pool_size=(1, 2)), image(i32([-1, 1])))


def test_a_vast_window_costs_only_what_it_covers():
    far = 2**31 - 1
    attrs = {"pool_size": (far, far), "padding": (far - 1, far - 2, 0, 0)}
    assert_same(result_of("nn.max_pool2d", image(f32([1, 2])), **attrs), image(f32([2])))


def test_a_small_relative_error_is_not_rounding():
    x = image(f32([1, 3]))
    assert not passes_for_rounding(image(f32([2.00002])), "nn.avg_pool2d", x, pool_size=(1, 2))
