"""Each pick reaches the attributes on which rewrites go wrong."""

import itertools

import pytest

from ircheck import ops
from ircheck.choices import SeededChoices
from ircheck.ir import TensorType, Tuple, Var
from ircheck.ir.dims import DimVar


def calls(name, shape, count=400, dtype="float32"):
    operator, choose = ops.OPERATORS[name], SeededChoices(0)
    for _ in range(count):
        pick = operator.pick(choose, TensorType(shape, dtype))
        operands = tuple(Var("x", each.type) for each in pick.args)
        yield ops.call(name, *([Tuple(operands)] if operator.variadic else operands), **pick.attrs)


def test_transpose_reaches_every_permutation():
    listed = [each.attrs["axes"] for each in calls("transpose", (2, 3, 4, 5), 1000)]
    assert None in listed
    assert {tuple(axis % 4 for axis in each) for each in listed if each} == set(
        itertools.permutations(range(4))
    )


def test_a_reduction_reaches_every_set_of_axes():
    listed = [each.attrs["axis"] for each in calls("sum", (2, 3, 4))]
    assert None in listed
    assert len({frozenset(axis % 3 for axis in each) for each in listed if each is not None}) == 8


@pytest.mark.parametrize(
    ("name", "holds"),
    [
        ("nn.conv2d", lambda attrs: len(set(attrs["padding"])) == 3),
        ("nn.conv2d", lambda attrs: attrs["groups"] == 6),
        ("nn.conv2d", lambda attrs: attrs["groups"] == 2 and max(attrs["dilation"]) > 1),
        ("nn.conv2d", lambda attrs: (attrs["data_layout"], attrs["kernel_layout"]) == ("NHWC", "OIHW")),
        ("nn.avg_pool2d", lambda attrs: attrs["ceil_mode"] and attrs["count_include_pad"]),
        ("nn.max_pool2d", lambda attrs: attrs["strides"][0] > attrs["pool_size"][0]),
        ("nn.pad", lambda attrs: attrs["pad_mode"] == "reflect" and any(attrs["pad_width"][1])),
        ("nn.pad", lambda attrs: len({width for pair in attrs["pad_width"] for width in pair}) == 4),
        ("strided_slice", lambda attrs: min(attrs["strides"], default=1) == -2 and attrs["axes"] == (1,)),
        ("take", lambda attrs: attrs["batch_dims"] == 2),
        ("split", lambda attrs: attrs["indices_or_sections"] == (2, 4)),
        ("reshape", lambda attrs: attrs["newshape"] == (2, 30, 5)),
        ("cumsum", lambda attrs: attrs["axis"] == 2),
    ],
)
def test_a_pick_reaches(name, holds):
    assert any(holds(each.attrs) for each in calls(name, (2, 6, 5, 5), 1500))


@pytest.mark.parametrize("shape", [(), (0, 3), (300, 1), (2, 1, DimVar("n"), 4), (2, 3, 2, 3, 2)])
def test_every_pick_is_well_typed(shape):
    for name, operator in ops.OPERATORS.items():
        for dtype in operator.dtypes[:: len(operator.dtypes) // 2 or 1]:
            assert all(
                each.op == name for each in calls(name, shape, 12 if operator.attributes else 2, dtype)
            )
