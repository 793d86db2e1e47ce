from support.optimizes import assert_optimizes, assert_unchanged, module_of

from ircheck.passes import PASSES

MODEL = "def @main(%x: int32, %w: int32, %b: int32, num_input=1) { %x * %w + %b }"


def test_parameters_after_num_input_become_one_tuple():
    after = """def @main(%x: int32, %model_params: (int32, int32), num_input=1) {
        let %w = %model_params.0; let %b = %model_params.1; %x * %w + %b
    }"""
    assert_optimizes(before=MODEL, after=after, passes=["bundle-params"])
    assert_unchanged(after, passes=["bundle-params"])


def test_arguments_are_mapped_to_the_new_signature():
    map_args = PASSES["bundle-params"].map_args
    assert list(map_args(module_of(MODEL), ["x", "w", "b"])) == ["x", ("w", "b")]
    assert list(map_args(module_of("def @main(%x: int32, %w: int32) { %x }"), ["x", "w"])) == ["x", "w"]


def test_callers_and_uses_as_a_value_follow():
    assert_optimizes(
        before="""def @f(%x: int32, %w: int32, num_input=1) -> int32 { %x * %w }
        def @main() { (@f(1, 2), @f) }""",
        after="""def @f(%x: int32, %p: (int32,), num_input=1) -> int32 { let %w = %p.0; %x * %w }
        def @main() { (@f(1, (2,)), fn (%a: int32, %b: int32) { @f(%a, (%b,)) }) }""",
        passes=["bundle-params"],
    )


def test_function_without_model_parameters_is_left_alone():
    assert_unchanged("def @main(%x: int32, %w: int32) { %x * %w }", passes=["bundle-params"])
    assert_unchanged("def @main(%x: int32, num_input=1) { %x }", passes=["bundle-params"])
