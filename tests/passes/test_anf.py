from support.optimizes import assert_optimizes, assert_unchanged


def test_operands_are_named_and_the_result_is_not():
    assert_optimizes(
        before="def @main(%x: int32) { (%x + 1) * (let %y = %x - 2; %y * %y) }",
        after="def @main(%x: int32) { let %a = %x + 1; let %y = %x - 2; let %b = %y * %y; %a * %b }",
        passes=["anf"],
    )


def test_callee_is_named_after_its_arguments_and_a_reference_after_its_value():
    assert_optimizes(
        before="""def @main(%x: int32) {
            let %r = (ref(%x),);
            let %f = ref(fn (%y: int32) { %y });
            ref_write(%r.0, ref_read(%f)(%x + 1))
        }""",
        after="""def @main(%x: int32) {
            let %cell = ref(%x);
            let %r = (%cell,);
            let %id = fn (%y: int32) { %y };
            let %f = ref(%id);
            let %argument = %x + 1;
            let %callee = ref_read(%f);
            let %value = %callee(%argument);
            let %target = %r.0;
            ref_write(%target, %value)
        }""",
        passes=["anf"],
    )


def test_nothing_leaves_a_branch():
    assert_optimizes(
        before="def @main(%x: int32) { if (%x == 0) { 0 } else { 1 + 8 / %x } }",
        after="def @main(%x: int32) { let %c = %x == 0; if (%c) { 0 } else { let %q = 8 / %x; 1 + %q } }",
        passes=["anf"],
    )


def test_new_names_in_a_dataflow_block_are_local_to_it():
    assert_optimizes(
        before="def @main(%x: int32) { dataflow { let %y = %x * %x + 1; output %y; } %y }",
        after="def @main(%x: int32) { dataflow { let %t = %x * %x; let %y = %t + 1; output %y; } %y }",
        passes=["anf"],
    )


def test_variadic_operands_and_fused_groups_stay_in_place():
    assert_unchanged(
        """def @main(%x: Tensor[(2), int32]) {
            let %y = fn (%p: Tensor[(2), int32], Primitive=1) { %p * %p + %p }(%x);
            concatenate((%x, %y))
        }""",
        passes=["anf"],
    )
