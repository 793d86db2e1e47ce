import pytest
from support.optimizes import assert_optimizes, assert_unchanged

MAIN = "def @main(%x: int32, %t: (int32, int32), %v: Tensor[(2), int32]) {{ {} }}"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("let %a = %x; let %b = %a; %b + %a", "%x + %x"),
        ("let %a = %x + 1; %a", "%x + 1"),
        ("let %p = (%x, 1); %p.0 + %p.1", "let %p = (%x, 1); %x + 1"),
        ("(%t.0, %t.1)", "%t"),
        ("let %a = (let %b = %x + 1; %b * %b); (%a,)", "let %b = %x + 1; let %a = %b * %b; (%a,)"),
        (
            "let %w: Tensor[(?), int32] = %v; let %u: Tensor[(2), int32] = %w; %u",
            "let %w: Tensor[(?), int32] = %v; %v",
        ),
        (
            "dataflow { let %a = %x + 1; let %b = %a; output %b; } (%b,)",
            "dataflow { let %a = %x + 1; output %a; } (%a,)",
        ),
    ],
)
def test_what_only_passes_a_value_along_is_removed(before, after):
    assert_optimizes(before=MAIN.format(before), after=MAIN.format(after), passes=["canonicalize"])


@pytest.mark.parametrize(
    "body",
    [
        "(%t.1, %t.0)",
        "(%t.0,)",
        "(%x, debug(%x)).0",
        "let %p = (ref(%x),); (%p.0, %p.0)",
        "let %a = debug(1); debug(2); %a",
        "let %f = fn (%k: int32) -> int32 { %f(%k) }; %f",
        "let %w: Tensor[(?), int32] = %v; (%w,)",
        "let %w = match_cast(%v, Tensor[(n), int32]); sum(%w)",
    ],
)
def test_reordered_fields_effects_recursion_and_needed_casts_stay(body):
    assert_unchanged(MAIN.format(body), passes=["canonicalize"])
