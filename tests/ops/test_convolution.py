from math import inf, nan

import pytest
from support.one_operator import (
    assert_same,
    counting,
    f32,
    passes_for_rounding,
    refusal_of,
    result_of,
    shape_of,
    trap_of,
)

from ircheck.ir.dims import ANY, DimVar


def test_padding_is_zeros_that_are_multiplied():
    assert_same(result_of("nn.conv1d", f32([[[1]]]), f32([[[inf]]]), padding=(1, 0)), f32([[[nan, inf]]]))


def test_each_group_has_its_own_channels():
    result = result_of("nn.conv1d", f32([[[1], [10]]]), counting(4, 1, 1), groups=2)
    assert_same(result, f32([[[1], [2], [30], [40]]]))


def test_vast_padding_costs_nothing_when_the_stride_skips_it():
    far = 2**31 - 1
    result = result_of("nn.conv1d", f32([[[3]]]), f32([[[2]]]), padding=(far, far), strides=(far,))
    assert_same(result, f32([[[0, 6, 0]]]))


def test_a_named_size_survives_unless_a_stride_divides_it():
    n, h, w = map(DimVar, "nhw")
    assert shape_of("nn.conv2d", (n, 2, h, w), (4, 2, 3, 3), strides=(1, 2)) == (n, 4, h - 2, ANY)


@pytest.mark.parametrize(
    ("kernel", "attrs", "cause"),
    [
        ((2, 3, 1, 1), {}, "the channels of x and groups times the input channels of w"),
        ((3, 1, 1, 1), {"groups": 2}, "a multiple of groups=2"),
        ((2, 2, 1, 1), {"channels": 3}, "channels and the output channels of w"),
        ((2, 2, 1, 1), {"kernel_size": (1, 2)}, "kernel_size and the size of w"),
        ((2, 2, 5, 1), {}, "the number of windows of 5 along an axis of 3"),
        ((2, 2, 0, 1), {}, "the size of the window"),
    ],
)
def test_a_kernel_that_does_not_fit_is_refused_or_traps(kernel, attrs, cause):
    args = counting(1, 2, 3, 3), counting(*kernel)
    assert cause in refusal_of("nn.conv2d", *args, **attrs)
    assert trap_of("nn.conv2d", *args, **attrs) == "shape-mismatch"


def test_a_small_relative_error_is_not_rounding():
    args = counting(1, 2, 3, 3), counting(2, 2, 2, 2)
    assert not passes_for_rounding(result_of("nn.conv2d", *args) * f32(1.00001), "nn.conv2d", *args)
