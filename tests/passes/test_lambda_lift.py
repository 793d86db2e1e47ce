from support.optimizes import assert_optimizes, assert_unchanged, optimize


def test_captures_become_the_first_parameters_of_a_recursive_function():
    assert_optimizes(
        before="""def @main(%x: int32) {
            let %loop = fn (%k: int32) -> int32 { if (%k < 1) { %x } else { %loop(%k - 1) } };
            %loop(3)
        }""",
        after="""
        def @main(%x: int32) { @main_loop(%x, 3) }
        def @main_loop(%x: int32, %k: int32, Private=True) -> int32 {
            if (%k < 1) { %x } else { @main_loop(%x, %k - 1) }
        }""",
        passes=["lambda-lift"],
    )


def test_function_used_as_a_value_leaves_a_closure_that_only_forwards():
    after = """
        def @main(%x: int32) { fn (%a: int32) { @main_lambda(%x, %a) } }
        def @main_lambda(%x: int32, %y: int32, Private=True) -> int32 { %x + %y }"""
    before = "def @main(%x: int32) { fn (%y: int32) { %x + %y } }"
    assert_optimizes(before=before, after=after, passes=["lambda-lift"])
    assert_unchanged(after, passes=["lambda-lift"])


def test_captured_type_variables_become_type_parameters():
    main = "def @main() { @pair(1) }"
    assert_optimizes(
        before=main + "def @pair[A](%x: A) -> (A, A) { let %f = fn () { (%x, %x) }; %f() }",
        after=main
        + """def @pair[A](%x: A) -> (A, A) { @pair_f(%x) }
        def @pair_f[A](%x: A, Private=True) -> (A, A) { (%x, %x) }""",
        passes=["lambda-lift"],
    )


def test_captured_dimension_travels_with_a_tensor_that_has_it():
    assert_optimizes(
        before="""def @main(%x: Tensor[(n), int32], %y: Tensor[(?), int32]) {
            let %f = fn () { sum(match_cast(%y, Tensor[(n), int32])) };
            %f()
        }""",
        after="""
        def @main(%x: Tensor[(n), int32], %y: Tensor[(?), int32]) { @main_f(%y, %x) }
        def @main_f(%y: Tensor[(?), int32], %x: Tensor[(n), int32], Private=True) -> int32 {
            sum(match_cast(%y, Tensor[(n), int32]))
        }""",
        passes=["lambda-lift"],
    )


def test_lifted_function_takes_no_name_that_is_in_use():
    lifted = optimize(
        """def @main_f() -> int32 { 1 }
        def @main() { let %f = fn () { 2 }; let %a = %f(); let %f = fn () { 3 }; (%a, %f(), @main_f()) }""",
        ["lambda-lift"],
    )
    assert list(lifted.functions) == ["main_f", "main", "main_f1", "main_f2"]


def test_fused_group_is_not_lifted():
    assert_unchanged(
        "def @main(%x: int32) { fn (%p: int32, Primitive=1) { %p * %p + %p }(%x) }", passes=["lambda-lift"]
    )
