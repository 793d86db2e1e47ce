import pytest
from support.optimizes import assert_optimizes, assert_unchanged


@pytest.mark.parametrize("name", ["cse", "cse-calls"])
def test_repeated_calls_are_shared_through_each_other(name):
    assert_optimizes(
        before="def @main(%x: float32) { exp(%x + 1f) * exp(%x + 1f) }",
        after="def @main(%x: float32) { let %a = %x + 1f; let %b = exp(%a); %b * %b }",
        passes=[name],
    )


def test_calls_only_mode_leaves_tuples_and_projections():
    text = "def @main(%x: int32) { let %a = (%x, 1); let %b = (%x, 1); (%a.0, %b.0) }"
    assert_unchanged(text, passes=["cse-calls"])
    assert_optimizes(
        before=text,
        after="def @main(%x: int32) { let %a = (%x, 1); let %b = %a.0; (%b, %b) }",
        passes=["cse"],
    )


def test_only_functions_marked_pure_are_shared():
    main = "def @main(%x: int32) { @f(%x) + @f(%x) }"
    pure = "def @f(%y: int32, Pure=True) -> int32 { %y }"
    assert_optimizes(
        before=pure + main, after=pure + "def @main(%x: int32) { let %a = @f(%x); %a + %a }", passes=["cse"]
    )
    assert_unchanged("def @f(%y: int32) -> int32 { debug(%y) }" + main, passes=["cse"])


def test_branch_reuses_what_ran_before_it_but_not_its_sibling():
    assert_optimizes(
        before="def @main(%c: bool, %x: int32) { let %a = %x + 1; if (%c) { %x + 1 } else { %a } }",
        after="def @main(%c: bool, %x: int32) { let %a = %x + 1; if (%c) { %a } else { %a } }",
        passes=["cse"],
    )
    assert_unchanged(
        "def @main(%c: bool, %x: int32) { if (%c) { (%x + 1) * 2 } else { (%x + 1) * 3 } }", passes=["cse"]
    )


def test_dataflow_variable_that_is_reused_outside_becomes_an_output():
    assert_optimizes(
        before="""def @main(%x: int32) {
            dataflow { let %a = %x + 1; let %b = %a * 2; output %b; }
            (%b, %x + 1)
        }""",
        after="""def @main(%x: int32) {
            dataflow { let %a = %x + 1; let %b = %a * 2; output %a, %b; }
            (%b, %a)
        }""",
        passes=["cse"],
    )


@pytest.mark.parametrize(
    "body",
    [
        "(ref(%x), ref(%x))",
        "let %r = ref(%x); (ref_read(%r), ref_write(%r, 1f), ref_read(%r))",
        "(debug(%x), debug(%x))",
        "(%x * 0f, %x * -0f)",
        "(%x - 1f, 1f - %x)",
        "(clip(%x, a_min=0f, a_max=1f), clip(%x, a_min=0f, a_max=2f))",
        "(Left(%x), Right(%x))",
    ],
)
def test_effects_and_look_alikes_are_not_merged(body):
    side = "type Side { Left(float32), Right(float32) }"
    assert_unchanged(f"{side} def @main(%x: float32) {{ {body} }}", passes=["cse"])
