from functools import partial

from support.optimizes import assert_optimizes, assert_unchanged, optimize

from ircheck.ir.traverse import count_nodes
from ircheck.passes import inline_functions


def test_each_argument_runs_once_and_in_order_even_if_unused():
    callee = "def @f(%a: int32, %b: int32) -> int32 { %b + %b }"
    assert_optimizes(
        before=callee + "def @main() { @f(debug(1), debug(2)) }",
        after=callee + "def @main() { let %a = debug(1); let %b = debug(2); %b + %b }",
        passes=["inline"],
    )


def test_local_generic_function_is_inlined_at_each_type():
    define = "let %f = fn [A](%a: A) { let %p = (%a, %a); %p };"
    assert_optimizes(
        before=f"def @main(%x: int32, %y: bool) {{ {define} let %u = %f(%x); (%u, %f(%y)) }}",
        after=f"""def @main(%x: int32, %y: bool) {{
            {define} let %p = (%x, %x); let %u = %p; (%u, (let %q = (%y, %y); %q))
        }}""",
        passes=["inline"],
    )


def test_named_dimensions_are_bound_by_a_match_cast_not_replaced_by_sizes():
    callee = "def @f(%a: Tensor[(n), int32]) -> int32 { sum(match_cast(%a, Tensor[(5), int32])) }"
    assert_optimizes(
        before=callee + "def @main(%x: Tensor[(3), int32]) { @f(%x) }",
        after=callee
        + """def @main(%x: Tensor[(3), int32]) {
            let %a = match_cast(%x, Tensor[(n), int32]);
            sum(match_cast(%a, Tensor[(5), int32]))
        }""",
        passes=["inline"],
    )


def test_branch_that_is_inlined_leaves_the_dataflow_block():
    callee = "def @f(%c: bool, Pure=True) -> int32 { if (%c) { 1 } else { 2 } }"
    assert_optimizes(
        before=callee + "def @main(%c: bool) { dataflow { let %a = @f(%c); output %a; } %a }",
        after=callee + "def @main(%c: bool) { let %a = if (%c) { 1 } else { 2 }; %a }",
        passes=["inline"],
    )


def test_recursive_opaque_and_stored_functions_are_not_inlined():
    assert_unchanged(
        """def @down(%k: int32) -> int32 { if (%k < 1) { 0 } else { @down(%k - 1) } }
        def @main(%x: int32) {
            let %r = ref(fn () { 1 });
            (@down(%x), fn (%p: int32, Primitive=1) { %p + %p }(%x), ref_read(%r)())
        }""",
        passes=["inline"],
    )


def test_growth_is_bounded():
    calls = [f"def @f{i + 1}(%x: int32) -> int32 {{ @f{i}(@f{i}(%x)) }}" for i in range(30)]
    text = "def @f0(%x: int32) -> int32 { %x + 1 }" + "".join(calls) + "def @main() { @f30(0) }"
    inlined = optimize(text, [partial(inline_functions, max_size=10**9, max_growth=500)])
    assert 400 < count_nodes(inlined) < 800
