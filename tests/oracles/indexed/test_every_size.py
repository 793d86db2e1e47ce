import numpy as np
import pytest
from support.optimizes import module_of
from support.prover_bugs import RULES
from support.transformations import DYNAMIC, modules

import ircheck
from ircheck import builder as b
from ircheck.builder import op
from ircheck.ir.dims import DimVar
from ircheck.oracles.rules import verify_rule
from ircheck.oracles.verify import verify
from ircheck.passes import Rule

cut, pad_image = RULES["cut"], RULES["pad_image"]
IMAGE = {"x": (1, 64, 56, 56)}
# By name: the two sides, the dtype, and the shapes in a real network.
REWRITES = {
    "transposes that cancel": (
        lambda x: op.transpose(op.transpose(x, axes=[0, 2, 3, 1]), axes=[0, 3, 1, 2]),
        lambda x: x,
        "float32",
        IMAGE,
    ),
    "a slice of a slice": (lambda x: cut(cut(x, 4, 50), 2, 30), lambda x: cut(x, 6, 34), "float32", IMAGE),
    "a join of a split": (
        lambda x: op.concatenate(op.split(x, indices_or_sections=4, axis=1), axis=1),
        lambda x: x,
        "float32",
        IMAGE,
    ),
    "a sum of a sum": (
        lambda x: op.sum(op.sum(x, axis=[2]), axis=[1]),
        lambda x: op.sum(x, axis=[1, 2]),
        "int32",
        IMAGE,
    ),
    "a product over a sum": (
        lambda x, y, z: op.nn.matmul(x, y + z),
        lambda x, y, z: op.nn.matmul(x, y) + op.nn.matmul(x, z),
        "int32",
        {"x": (128, 768), "y": (768, 3072), "z": (768, 3072)},
    ),
    **{
        f"a pad in a convolution of {dtype}": (
            lambda x, w: op.nn.conv2d(pad_image(x, 1), w),
            lambda x, w: op.nn.conv2d(x, w, padding=[1]),
            dtype,
            IMAGE | {"w": (64, 64, 3, 3)},
        )
        for dtype in ("int32", "float32")
    },
    "a transpose in a product": (
        lambda x, w: op.nn.matmul(x, op.transpose(w)),
        lambda x, w: op.nn.dense(x, w),
        "float32",
        {"x": (128, 768), "w": (3072, 768)},
    ),
    "two reshapes": (
        lambda x: op.reshape(op.reshape(x, newshape=[0, 0, -1]), newshape=[0, -1]),
        lambda x: op.reshape(x, newshape=[0, -1]),
        "float32",
        IMAGE,
    ),
}


@pytest.mark.parametrize("spelling", ["static", "named", "?"])
@pytest.mark.parametrize("name", REWRITES)
def test_a_rewrite_is_proved_at_a_networks_sizes_and_at_all_sizes(name, spelling):
    before, after, dtype, shapes = REWRITES[name]
    if spelling != "static":
        shapes = {
            param: tuple(
                "?" if spelling == "?" and param == "x" else f"n{size}_{at if len(shape) > 2 else 0}"
                for at, size in enumerate(shape)
            )
            for param, shape in shapes.items()
        }
    result = verify_rule(Rule(name, before, after, (dtype,), shapes))[dtype]
    assert result.verdict == "proved", result.reason


@pytest.mark.parametrize(
    ("params", "before", "after"),
    [
        (
            f"{DYNAMIC}, %c: bool",
            "if (%c) { reverse(%v, axis=0) + 1 } else { reverse(%v, axis=0) }",
            'reverse(%v + cast(%c, dtype="int32"), axis=0)',
        ),
        (
            DYNAMIC,
            "let %r = ref(%v); let %f = fn () { ref_write(%r, ref_read(%r) * 2) };"
            "%f(); %f(); debug(ref_read(%r))",
            "debug(%v * 4)",
        ),
        (
            DYNAMIC,
            'if (ndarray_size(%v, dtype="int64") <= 9i64)'
            "{ strided_slice(%v, begin=[0], end=[9]) } else { %v }",
            "%v",
        ),
        (
            DYNAMIC,
            "@map(fn (%a: Tensor[(?), int32]) { %a - %a }, Cons(%v, Nil))",
            "Cons(zeros_like(%v), Nil)",
        ),
        (DYNAMIC, "sort(%v + 0)", "sort(%v)"),
    ],
)
def test_control_flow_is_followed_at_every_size(params, before, after):
    assert verify(*modules(params, before, after)).verdict == "proved"


def test_a_wrong_branch_is_found_at_its_size():
    rare = 'if (ndarray_size(%v, dtype="int64") * 3i64 == 4500i64) { reverse(%v, axis=0) } else { %v }'
    assert verify(*modules(DYNAMIC, rare, "%v")).args[0].shape == (1500,)


def test_an_end_that_only_an_int32_cannot_reach_is_bounded_there():
    result = verify(*modules(DYNAMIC, "strided_slice(%v, begin=[0], end=[2147483647])", "%v"))
    assert (result.verdict, result.bounds.size) == ("bounded", 2**31 - 1)


def test_a_difference_at_a_size_too_large_to_run_is_no_pass():
    result = verify(*modules(DYNAMIC, "strided_slice(%v, begin=[0], end=[100000000])", "%v"))
    assert result.verdict == "unknown"
    assert "may differ at a size of" in result.reason


@pytest.mark.parametrize(
    ("dtype", "narrow", "wide"),
    [
        *[
            ("bool", narrow, "int32")
            for narrow in ("int8", "uint8", "int16", "uint16", "float16", "bfloat16")
        ],
        ("int8", "int16", "int32"),
        ("int16", "int32", "int64"),
    ],
)
def test_a_narrow_accumulator_is_run_until_it_overflows(dtype, narrow, wide):
    before, after = (f'cast(sum(cast(%v, dtype="{each}")), dtype="{wide}")' for each in (wide, narrow))
    result = verify(*modules(f"%v: Tensor[(?), {dtype}]", before, after), solver_steps=100_000)
    assert result.verdict == "counterexample", result.reason


def test_a_narrow_index_is_run_until_it_wraps():
    narrowed = 'cast(cast(argmax(%v), dtype="uint8"), dtype="int32")'
    assert verify(*modules(DYNAMIC, "argmax(%v)", narrowed)).verdict == "counterexample"


@pytest.mark.parametrize(
    ("before", "after", "requires", "dtype"),
    [
        (lambda x, y: x - y, lambda y, x: y - x, None, "int32"),
        (lambda x, y: op.maximum(x, y), lambda x: x, lambda y, x: y > x, "int32"),
        (lambda x: op.abs(x), lambda x: op.maximum(op.abs(x), 1.0), lambda x: x, "float32"),
        (lambda x: op.not_equal(x * 2**32, 0), lambda x: op.equal(x, x), lambda x: x, "int64"),
    ],
    ids=["reordered result", "reordered precondition", "fraction is true", "high bits are true"],
)
def test_a_rule_is_read_as_it_is_written(before, after, requires, dtype):
    rule = Rule("wrong", before, after, (dtype,), requires=requires)
    assert verify_rule(rule)[dtype].verdict == "counterexample"


def test_a_rule_may_rename_its_tensors_but_not_shift_their_names():
    def rule(after):
        return Rule("same", lambda x, y: x - y, after, ("int32",))

    assert verify_rule(rule(lambda a, c: a - c))["int32"].verdict == "proved"
    with pytest.raises(ircheck.InputError, match="'z'"):
        verify_rule(rule(lambda y, z: y - z))


def test_one_result_may_know_more_of_its_sizes():
    before = module_of("def @main(%v: Tensor[(n), int32]) { strided_slice(%v, begin=[0], end=[9]) }")
    assert verify(before, module_of("def @main(%v: Tensor[(n), int32]) { %v }")).verdict == "counterexample"


def test_regrouped_floats_are_proved_only_over_the_reals():
    pair = modules("%m: Tensor[(?, ?), float32]", "sum(sum(%m, axis=[0]))", "sum(%m)")
    assert verify(*pair, reals=True).verdict == "proved-over-reals"
    assert "--reals" in verify(*pair).reason
    allowed = verify(*pair, reorders_floats=True, solver_steps=100_000)
    assert allowed.verdict == "unknown" and "--reals" in allowed.reason


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        ("%x * 5f + %x * 2f", "%x * 7f", "proved-over-reals"),
        ("%x * 2f", "%x + %x", "proved"),
        ("%x * 2f + %x", "%x * 4f", "counterexample"),
    ],
)
def test_over_the_reals_an_exact_proof_and_a_counterexample_keep_their_names(before, after, verdict):
    assert verify(*modules("%x: float32", before, after), reals=True).verdict == verdict


def network(change=None):
    """Eight layers with weights, of which `change` rewrites some."""
    weights = np.random.default_rng(0).normal(size=(8, 160, 160)).astype("float32") / 12
    with b.module() as built, b.function("main", {"x": b.tensor("float32", DimVar("n"), 160)}) as main:
        (x,) = main.params
        for at, w in enumerate(weights):
            how = (change or {}).get(at)
            product = op.nn.dense(x, w.T.copy()) if how else op.nn.matmul(x, op.copy(w))
            product = b.let(f"product{at}", product)
            scaled = product * 0.25 + product * 0.5 if how == "regrouped" else product * 0.75
            scaled = b.let(f"scaled{at}", op.minimum(scaled, 1e6) if how == "rarely wrong" else scaled)
            x = b.let(f"out{at}", (op.sigmoid if how == "wrong" else op.tanh)(scaled) + x)
        b.ret(x)
    return built.module


def verdicts(result):
    return {name: each.verdict for name, each in result.parts.items() if each.verdict != "proved"}


@pytest.fixture
def by_place(monkeypatch):
    monkeypatch.setattr("ircheck.oracles.indexed.prover._MANY_CALLS", 12)


def test_only_the_changed_places_of_a_network_are_proved(by_place):
    result = verify(network(), network({2: "folded", 5: "folded"}))
    assert result.verdict == "proved"
    assert list(result.parts) == ["%product2 = nn.dense", "%product5 = nn.dense"]


def test_the_wrong_place_of_a_network_is_named():
    result = verify(network(), network({2: "folded", 4: "wrong", 6: "folded"}), symbolic_steps=50_000)
    assert result.verdict == "counterexample"
    assert verdicts(result) == {"sigmoid in %out4": "counterexample"}


def test_places_after_an_unknown_one_still_get_their_verdicts(by_place):
    result = verify(network(), network({1: "rarely wrong", 3: "regrouped", 6: "folded"}), reals=True)
    assert result.verdict == "unknown"
    assert verdicts(result)["%scaled3 = add"] == "proved-over-reals"
    assert verdicts(result)["%scaled1 = minimum"] == "unknown"
    assert result.parts["%product6 = nn.dense"].verdict == "proved"


def test_what_is_no_module_is_refused():
    with pytest.raises(ircheck.InputError, match="the source must be a module, got a str"):
        verify("model.rly", network())


def test_a_compilers_own_module_is_verified():
    parser = pytest.importorskip("onnx.parser")
    text = '<ir_version: 10, opset_import: ["": 21]> g (float[n, m] x) => (float[n, m] y) {{ {} }}'
    twice, same, negated = (
        parser.parse_model(text.format(body))
        for body in ("t = Transpose(x) y = Transpose(t)", "y = Identity(x)", "y = Neg(x)")
    )
    assert verify(twice, same).verdict == "proved"
    assert verify(twice, negated).verdict == "counterexample"
