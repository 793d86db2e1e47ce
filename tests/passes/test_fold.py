from functools import partial

import pytest
from support.optimizes import assert_optimizes, assert_unchanged, module_of, optimize

from ircheck.ir import Constant, OpCall
from ircheck.passes import fold_constants


def test_constants_fold_through_bindings_and_tuples():
    assert_optimizes(
        before="def @main(%x: int32) { let %t = (2 * 3, 4); %x + (%t.0 + %t.1) }",
        after="def @main(%x: int32) { let %t = (6, 4); %x + 10 }",
        passes=["fold"],
    )


def test_constant_condition_picks_its_branch():
    assert_optimizes(
        before="def @main(%x: int32) { if (1 > 2) { %x } else { %x + 1 } }",
        after="def @main(%x: int32) { %x + 1 }",
        passes=["fold"],
    )


def test_static_shape_is_a_constant():
    assert_optimizes(
        before='def @main(%x: Tensor[(2, 3), float32]) { sum(shape_of(%x, dtype="int32")) }',
        after="def @main(%x: Tensor[(2, 3), float32]) { 5 }",
        passes=["fold"],
    )


def test_folded_value_keeps_an_unknown_size_in_its_type():
    folded = fold_constants(module_of('def @main() { arange(0, 3, 1, dtype="int32") }'))
    assert str(folded.main.result_type) == "Tensor[(?), int32]"
    assert folded.main.body.value.value.tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    "body",
    [
        "1 / 0",
        "debug(1) + 2",
        "let %r = ref(1); ref_write(%r, 2); ref_read(%r) + 3",
        "(1, debug(%x)).0 + 2",
        'shape_of(%x, dtype="int32")',
        'zeros(shape=[100000, 100000], dtype="float32")',
    ],
)
def test_traps_effects_unknown_sizes_and_large_results_stay(body):
    assert_unchanged(f"def @main(%x: Tensor[(?), float32]) {{ {body} }}", passes=["fold"])


def test_new_tensors_share_one_allowance():
    ones = 'ones(shape=[4], dtype="int32")'
    folded = optimize(f"def @main() {{ ({ones}, {ones}) }}", [partial(fold_constants, max_total_bytes=20)])
    assert [type(field) for field in folded.main.body.fields] == [Constant, OpCall]
