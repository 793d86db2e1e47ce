from support.optimizes import assert_optimizes, assert_unchanged

VECTOR = "Tensor[(4), float32]"
MATRIX = "Tensor[(2, 2), float32]"
GROUP = "Pure=True, Primitive=1"


def test_constants_are_lifted_or_kept():
    before = f"def @main(%x: {VECTOR}) {{ exp(%x * 2f) }}"
    assert_optimizes(
        before=before,
        after=f"""def @main(%x: {VECTOR}) {{
            fn (%p: {VECTOR}, %q: float32, {GROUP}) {{ let %a = %p * %q; exp(%a) }}(%x, 2f)
        }}""",
        passes=["fuse"],
    )
    assert_optimizes(
        before=before,
        after=f"def @main(%x: {VECTOR}) {{ fn (%p: {VECTOR}, {GROUP}) {{ let %a = %p * 2f; exp(%a) }}(%x) }}",
        passes=["fuse-keep-constants"],
    )


def test_reduction_takes_its_producers_but_not_its_consumer():
    assert_optimizes(
        before=f"def @main(%x: {VECTOR}) {{ let %a = exp(%x); log(sum(%a * %a)) }}",
        after=f"""def @main(%x: {VECTOR}) {{
            let %s = fn (%p: {VECTOR}, {GROUP}) {{ let %a = exp(%p); let %b = %a * %a; sum(%b) }}(%x);
            log(%s)
        }}""",
        passes=["fuse"],
    )


def test_heavy_operator_takes_its_consumer_but_not_its_producer():
    assert_optimizes(
        before=f"def @main(%x: {MATRIX}) {{ tanh(nn.dense(exp(%x), %x)) }}",
        after=f"""def @main(%x: {MATRIX}) {{
            let %a = exp(%x);
            fn (%p: {MATRIX}, %q: {MATRIX}, {GROUP}) {{ let %b = nn.dense(%p, %q); tanh(%b) }}(%a, %x)
        }}""",
        passes=["fuse"],
    )


def test_value_that_is_used_outside_a_group_is_not_fused():
    assert_unchanged(
        f"def @main(%x: {VECTOR}) {{ let %a = exp(%x); (log(%a), fn () {{ %a }}) }}", passes=["fuse"]
    )


def test_call_that_may_trap_does_not_move_past_a_debug_call():
    assert_unchanged("def @main(%x: int32) { let %a = 1 / %x; debug(%x); %a + 1 }", passes=["fuse"])


def test_groups_are_not_fused_again():
    assert_unchanged(
        f"def @main(%x: {VECTOR}) {{ fn (%p: {VECTOR}, {GROUP}) {{ exp(log(%p)) }}(%x) }}", passes=["fuse"]
    )
