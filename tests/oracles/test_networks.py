"""Deep programs, whose rounding is estimated by shadows."""

import numpy as np
import pytest
from support.operator_calls import draw_call, regrouped

from ircheck import ops
from ircheck.choices import SeededChoices
from ircheck.interpreter import interpret
from ircheck.ir.dtypes import FLOATS
from ircheck.ir.runs import DEFAULT_BUDGET, Budget
from ircheck.llvm import compile_module
from ircheck.oracles.agreement import Reference, check_refinement, check_target
from ircheck.oracles.intervals import Undecided, bound_run
from ircheck.oracles.verdict import Agree, Disagree
from ircheck.oracles.work import estimated_work
from ircheck.targets import Target
from ircheck.text import parse

DEPTH = 12
RESIDUAL = "nn.relu(%x + nn.batch_norm(nn.conv2d(%x, %w, padding=[1]), %g, %b, %b, %g).0)"
ATTENTION = (
    "nn.layer_norm(%x + nn.matmul(nn.softmax(nn.dense(nn.dense(%x, %w), %x) * 0.125f), erf(%x)), %g, %b)"
)
SHAPES = {RESIDUAL: ((1, 16, 8, 8), (16, 16, 3, 3)), ATTENTION: ((16, 64), (64, 64))}


def network(layer, old="", new="", draw=None):
    """The same layer many times, with `new` for `old` in the middle one."""
    x, w = SHAPES[layer]
    random = np.random.default_rng(0)
    draw = draw or (lambda shape: random.normal(size=shape))
    args = draw(x), draw(w) / np.prod(w[1:]) ** 0.5, 1 + draw(x[1]) / 10, draw(x[1]) / 10
    params = ", ".join(
        f"%{name}: Tensor[{each.shape}, float32]" for name, each in zip("xwgb", args, strict=True)
    )
    layers = [layer.replace(old, new) if at == DEPTH // 2 else layer for at in range(DEPTH)]
    lets = [f"let %x{at + 1} = {each.replace('%x', f'%x{at}')};" for at, each in enumerate(layers)]
    module = parse(f"def @main({params}) {{ let %x0 = %x; {' '.join(lets)} %x{DEPTH} }}")
    args = tuple(map(np.float32, args))
    return Reference(module, args, DEFAULT_BUDGET, interpret(module, args))


@pytest.mark.parametrize("layer", SHAPES)
@pytest.mark.parametrize(
    "draw",
    [
        None,
        lambda shape: np.full(shape, 0.1),
        lambda shape: np.linspace(-1, 1, np.prod(shape)).reshape(shape),
    ],
)
def test_native_code_that_sums_in_float32_is_inside(layer, draw):
    from_llvm = Target("native", compile_module)
    source = network(layer, draw=draw)
    assert isinstance(check_target(source, from_llvm, from_llvm.compile(source.module)), Agree)


@pytest.mark.parametrize(
    ("layer", "old", "new"),
    [
        (RESIDUAL, "%b, %g)", "%b, %g, epsilon=0.01f)"),
        (RESIDUAL, "padding=[1]", "padding=[1, 0, 1, 2]"),
        (RESIDUAL, "nn.conv2d(%x, %w", 'nn.conv2d(%x, cast(cast(%w, dtype="bfloat16"), dtype="float32")'),
        (ATTENTION, "0.125f", "0.13f"),
        (ATTENTION, "erf", "tanh"),
    ],
)
def test_a_small_mistake_in_one_layer_of_many_is_outside(layer, old, new):
    assert isinstance(check_refinement(network(layer), network(layer, old, new), True), Disagree)


def test_a_right_rewrite_in_one_layer_is_inside():
    moved = network(ATTENTION, "nn.dense(nn.dense(%x, %w), %x)", "nn.dense(%x, nn.matmul(%x, %w))")
    assert isinstance(check_refinement(network(ATTENTION), moved, False), Disagree)
    assert isinstance(check_refinement(network(ATTENTION), moved, True), Agree)


def product_then(body, x):
    module = parse(f"def @main(%x: Tensor[(80, 80), float32]) {{ let %y = nn.dense(%x, %x); {body} }}")
    return bound_run(module, [np.float32(x)], DEFAULT_BUDGET)


def test_a_large_product_of_small_integers_is_exact():
    assert not isinstance(product_then("%y == 80f", np.ones((80, 80))), Undecided)
    assert isinstance(product_then("%y == 0.8f", np.full((80, 80), 0.1)), Undecided)


@pytest.mark.parametrize("mask", ["(1f - %m) * -1e9f", "where(%m > 0f, 0f, -inff)"])
def test_a_mask_does_not_widen_what_follows(mask):
    body = f'let %m = cast(%x > 0f, dtype="float32"); nn.softmax(%y * 0.01f + {mask})'
    assert product_then(body, np.random.default_rng(0).normal(size=(80, 80))).tolerance() <= (1e-4, 1e-4)


@pytest.mark.parametrize("name", [name for name, each in ops.OPERATORS.items() if "float32" in each.dtypes])
def test_every_operator_carries_a_shadow(name, monkeypatch):
    monkeypatch.setattr("ircheck.oracles.intervals._is_network", lambda module, args: True)
    monkeypatch.setattr("ircheck.oracles.bounding.shadows._MANY", 0)
    operator, budget = ops.OPERATORS[name], Budget(memory=1 << 18)
    for dtype in [each for each in operator.dtypes if each in FLOATS]:
        case = draw_call(SeededChoices(f"{name} {dtype}"), operator, dtype)
        blurred, sharp = regrouped(case, noise=3.3)
        bounds = bound_run(blurred, case.args, budget)
        assert isinstance(bounds, Undecided) or not bounds.outside(interpret(sharp, case.args, budget)), str(
            case
        )


@pytest.mark.parametrize("rows", ["1000", "n", "?"])
def test_the_work_of_a_product_is_about_its_multiply_adds(rows):
    module = parse(
        f"def @main(%x: Tensor[({rows}, 2000), int8], %w: Tensor[(3000, 2000), int8]) {{ nn.dense(%x, %w) }}"
    )
    args = [np.broadcast_to(np.int8(0), (size, 2000)) for size in (1000, 3000)]
    assert estimated_work(module, args) == pytest.approx(6e9, rel=0.1)
