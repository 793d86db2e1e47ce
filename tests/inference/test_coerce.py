import numpy as np
import pytest
from support.texts import LIST, assert_round_trips, main, refusal

import ircheck

ANY, TWO = "Tensor[(?), int32]", "Tensor[(2), int32]"
TYPES = f"""{LIST}
type Tree[A] {{ Rose(A, List[Tree[A]]) }}
type Step[A] {{ Step(fn (A) -> A) }}
type Box[A] {{ Box(ref(A)) }}
type Nest[A] {{ Flat(A), Deep(Nest[(A, A)]) }}
type Never[A]
def @first(%l: List[{TWO}], Pure=True) -> {TWO} {{ match? (%l) {{ Cons(%v, _) => %v }} }}
def @root(%t: Tree[{TWO}]) -> {TWO} {{ match (%t) {{ Rose(%v, _) => %v }} }}
def @step(%s: Step[{ANY}], %v: {ANY}) -> {ANY} {{ match (%s) {{ Step(%f) => %f(%v) }} }}
def @never(%n: Never[{ANY}]) -> Never[{TWO}] {{ %n }}
"""


@pytest.mark.parametrize("engine", ["interp", "pe", "llvm"])
@pytest.mark.parametrize(
    "body",
    [
        "@first(Cons(%a, Cons(%b, Nil)))",
        "dataflow { let %v = @first(Cons(%a, Cons(%b, Nil))); output %v; } %v",
        "@root(Rose(%a, Cons(Rose(%b, Nil), Nil)))",
        f"let %s: Step[{TWO}] = Step(fn (%v: {TWO}) {{ %a }}); @step(%s, %b)",
    ],
)
def test_the_sizes_inside_a_data_value_are_checked_by_a_copy(body, engine):
    module = ircheck.parse(TYPES + main(body, f"%a: {ANY}, %b: {ANY}"))
    assert_round_trips(module)
    assert ircheck.run(module, [np.int32([1, 2]), np.int32([3, 4])], engine).tolist() == [1, 2]
    # Dead code elimination may drop a check whose value is not used.
    if engine != "pe":
        with pytest.raises(ircheck.Trap, match="shape-mismatch"):
            ircheck.run(module, [np.int32([1, 2]), np.int32([3])], engine)


@pytest.mark.parametrize(("name", "cause"), [("Box", "never changes"), ("Nest", "cannot be checked")])
def test_a_data_value_that_cannot_be_copied_is_refused(name, cause):
    text = TYPES + main(f"let %new: {name}[{TWO}] = %old; 1", f"%old: {name}[{ANY}]")
    assert cause in str(refusal(text))
