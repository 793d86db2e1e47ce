import pytest

from ircheck.choices import SeededChoices
from ircheck.generators import generate_inputs
from ircheck.interpreter import interpret
from ircheck.ir.errors import InputError
from ircheck.ir.fit import require_fit
from ircheck.ir.runs import Returned
from ircheck.text import parse

LIST = "type List[A] { Cons(A, List[A]), Nil }\n"


def module_of(source):
    return parse(f'#[version = "0.0.5"]\n{source}')


def inputs_of(module, seeds=20):
    rows = [args for seed in range(seeds) for args in generate_inputs(SeededChoices(seed), module, 3)]
    for args in rows:
        require_fit(args, module.main.type.params, module, "@main")
    return rows


def returning(module, rows):
    return sum(isinstance(interpret(module, args).outcome, Returned) for args in rows)


@pytest.mark.parametrize(
    "params",
    [
        "%a: Tensor[(n, m), int8], %b: Tensor[(n * m + 1), bool]",
        "%a: Tensor[(n), int8], %b: Tensor[(n - 40), float16]",
        "%a: (Tensor[(n, m), int8], int32), %b: Tensor[(n - m - 3), float16], %c: List[Tensor[(n), int8]]",
    ],
)
def test_named_sizes_agree_and_vary(params):
    module = module_of(f"{LIST}def @main({params}) {{ %b }}")
    rows = inputs_of(module)
    assert returning(module, rows) == len(rows)
    assert len({args[1].shape for args in rows}) > 1


def test_unknown_sizes_mostly_agree():
    module = module_of(
        "def @main(%a: Tensor[(?, 2), int32], %b: Tensor[(?, 2), int32]) { concatenate((%a, %b), axis=1) }"
    )
    rows = inputs_of(module)
    assert 0.7 * len(rows) < returning(module, rows) < len(rows)


def test_unknown_sizes_at_times_agree_with_a_known_one():
    module = module_of(
        "def @main(%a: Tensor[(2, ?), float32], %w: Tensor[(3, 7), float32]) { nn.dense(%a, %w, units=3) }"
    )
    assert returning(module, inputs_of(module)) >= 2


def test_data_comes_with_every_constructor_and_ends():
    module = module_of(
        f"{LIST}type Tree {{ Node(List[Tree]), Leaf(int32), Hook(fn () -> int32) }}\n"
        "type Nest[A] { Flat(A), Deep(Nest[(A, A)]) }\n"
        "def @main(%t: Tree, %n: Nest[int32]) { %t }"
    )
    rows = inputs_of(module)
    assert {args[0].constructor for args in rows} == {"Node", "Leaf"}
    assert {args[1].constructor for args in rows} == {"Flat", "Deep"}


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def @other() { 1 }", "no @main"),
        ("def @main(%f: fn () -> int32) { %f() }", r"cannot make an input of type fn \(\) -> int32"),
        ("type Stream { More(Stream) }\ndef @main(%s: Stream) { 1 }", "cannot make an input of type Stream"),
        ("def @main(%a: Tensor[(n), int8], %b: Tensor[(n * -1 - 1), int8]) { 1 }", "being negative"),
        ("def @main(%a: Tensor[(100000, 100000), float32]) { 1 }", "too large"),
    ],
)
def test_an_input_that_cannot_be_made_is_a_clear_error(source, message):
    module = module_of(source)
    with pytest.raises(InputError, match=message):
        generate_inputs(SeededChoices(0), module, 1)


@pytest.mark.parametrize("shape", ["?, ?, ?, ?, ?", "n, n * n, n * n", "2000, ?, ?, ?"])
def test_a_size_is_not_borrowed_if_that_makes_a_tensor_huge(shape):
    module = module_of(
        f"def @main(%a: Tensor[(64), int8], %n: Tensor[(n), int8], %b: Tensor[({shape}), int8]) {{ 1 }}"
    )
    assert max(args[2].size for args in inputs_of(module)) <= 2000 * 5**3
