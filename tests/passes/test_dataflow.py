from support.optimizes import assert_optimizes, assert_unchanged


def test_effects_end_a_block_and_later_uses_are_its_outputs():
    assert_optimizes(
        before="""def @main(%x: int32) {
            let %a = %x + 1; let %b = %a * %a;
            let %r = ref(%b);
            ref_read(%r) * 2 + 3
        }""",
        after="""def @main(%x: int32) {
            dataflow { let %a = %x + 1; let %b = %a * %a; output %b; }
            let %r = ref(%b);
            let %c = ref_read(%r);
            dataflow { let %d = %c * 2; let %e = %d + 3; output %e; }
            %e
        }""",
        passes=["dataflow"],
    )


def test_captured_variable_is_an_output():
    assert_optimizes(
        before="def @main(%x: int32) { let %a = %x + 1; let %f = fn () { %a }; %f() }",
        after="""def @main(%x: int32) {
            dataflow { let %a = %x + 1; let %f = fn () { %a }; output %a, %f; }
            %f()
        }""",
        passes=["dataflow"],
    )


def test_only_calls_of_pure_functions_join_a_block():
    main = "def @main(%x: int32) { let %a = @f(%x); let %b = @f(%a); %b }"
    pure = "def @f(%y: int32, Pure=True) -> int32 { %y }"
    assert_optimizes(
        before=pure + main,
        after=pure + "def @main(%x: int32) { dataflow { let %a = @f(%x); let %b = @f(%a); output %b; } %b }",
        passes=["dataflow"],
    )
    assert_unchanged("def @f(%y: int32) -> int32 { %y }" + main, passes=["dataflow"])


def test_branches_debug_calls_and_lone_bindings_stay_outside():
    assert_unchanged(
        "def @main(%x: int32) { let %c = %x > 0; let %a = if (%c) { 1 } else { 2 }; debug(%a) + 1 }",
        passes=["dataflow"],
    )
