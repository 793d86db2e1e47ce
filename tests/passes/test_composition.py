import pytest
from support.optimizes import assert_optimizes, assert_unchanged, module_of

from ircheck.inference import check
from ircheck.ir import Module
from ircheck.ir.equality import first_difference
from ircheck.ir.errors import InputError
from ircheck.passes import compose


def composed(first, second):
    functions = module_of(f"def @first{first} def @second{second}").functions
    main = compose(functions["first"], functions["second"])
    # Beside the originals, a binder that is shared with one would be bound twice.
    check(Module({**functions, "main": main}))
    return Module({"main": main})


def test_tuple_result_is_spread_over_the_parameters():
    got = composed("(%x: int32) { (%x, %x + 1) }", "(%a: int32, %b: int32) { %a - %b }")
    wanted = "def @main(%x: int32) { let %t = (%x, %x + 1); let %a = %t.0; let %b = %t.1; %a - %b }"
    assert first_difference(got, module_of(wanted)) is None


@pytest.mark.parametrize(
    ("second", "result"),
    [
        ("[A](%a: A) { (%a,) }", "(Tensor[(3), int32],)"),
        ("(%a: Tensor[(n), int32]) { concatenate((%a, %a)) }", "Tensor[(6), int32]"),
        ("(%a: Tensor[(?), int32]) { %a }", "Tensor[(?), int32]"),
    ],
)
def test_second_function_is_instantiated_at_the_first_result(second, result):
    assert str(composed("(%x: Tensor[(3), int32]) { %x }", second).main.result_type) == result


def test_result_is_pure_only_if_both_are():
    pure, unmarked = "(%x: int32, Pure=True) { %x }", "(%x: int32) { %x }"
    assert composed(pure, pure).main.pure
    assert not composed(pure, unmarked).main.pure


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ("(%a: float32) { %a }", "takes float32 for %a, but the first gives int32"),
        ("(%a: int32, %b: int32) { %a }", "takes 2 arguments, but the first gives int32"),
        ("[A](%a: int32) { %a }", "does not settle the type A"),
    ],
)
def test_functions_that_do_not_fit_are_refused(second, message):
    with pytest.raises(InputError, match=message):
        composed("(%x: int32) { %x }", second)


def test_recompose_passes_the_live_variables_from_one_part_to_the_other():
    assert_optimizes(
        before="def @main(%x: int32) { let %a = %x + 1; %a * %x }",
        after="""def @main(%x: int32) {
            let %a = %x + 1; let %t = (%a, %x);
            let %b = %t.0; let %y = %t.1; %b * %y
        }""",
        passes=["recompose"],
    )


def test_recompose_does_not_part_a_generic_function_from_its_uses():
    assert_unchanged("def @main() { let %f = fn [A](%a: A) { %a }; (%f(1), %f(True)) }", passes=["recompose"])
