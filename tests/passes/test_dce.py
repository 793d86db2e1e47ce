import pytest
from support.optimizes import assert_optimizes, module_of
from support.residuals import residual_of

from ircheck.generators import program_at
from ircheck.ir.errors import InputError
from ircheck.passes import eliminate_dead_code, partial_evaluate


def assert_sweeps(before, after):
    assert_optimizes(before=before, after=after, passes=["dce"])


def assert_keeps(text):
    module = module_of(text)
    assert eliminate_dead_code(module) is module


def test_dead_bindings_go_with_what_only_they_use():
    assert_sweeps(
        "def @main(%x: int32) { let %a = %x + 1; let %b = %a / 0; let %c = %x * 2; %c }",
        "def @main(%x: int32) { let %c = %x * 2; %c }",
    )


def test_dead_recursive_function_goes_with_its_unused_call():
    assert_sweeps(
        """def @main(%x: int32) {
          let %loop = fn (%n: int32) -> int32 { if (%n == 0) { 0 } else { %loop(%n - 1) } };
          let %unused = %loop(%x);
          %x
        }""",
        "def @main(%x: int32) { %x }",
    )


def test_ref_that_feeds_only_itself_goes_with_its_writers():
    assert_sweeps(
        """def @main(%x: int32) {
          let %r = ref(0);
          let %alias = %r;
          let %bump = fn () { ref_write(%alias, ref_read(%r) + 1) };
          if (%x > 0) { %bump() } else { ref_write(%r, %x) };
          %x
        }""",
        "def @main(%x: int32) { %x }",
    )


def test_unused_call_goes_when_it_writes_only_its_own_cell():
    own = "def @own(%x: int32) -> int32 { let %r = ref(0); ref_write(%r, %x); ref_read(%r) }\n"
    assert_sweeps(
        own + "def @main(%x: int32) { let %unused = @own(1); @own(%x) }",
        own + "def @main(%x: int32) { @own(%x) }",
    )


def test_unused_call_is_kept_when_it_writes():
    assert_keeps("""
        def @set(%r: ref(int32)) -> int32 { ref_write(%r, 1); 0 }
        def @relay(%r: ref(int32)) -> int32 { @set(%r) }
        def @main() { let %r = ref(0); let %unused = @relay(%r); ref_read(%r) }""")


def test_unused_call_of_an_unknown_function_is_kept():
    assert_keeps("def @main(%f: fn () -> int32) { let %unused = %f(); 0 }")


def test_write_is_kept_when_the_cell_is_read_under_another_name():
    assert_keeps("def @main() { let %r = ref(0); let %pair = (%r, 1); ref_write(%r, 2); ref_read(%pair.0) }")


def test_dead_value_leaves_its_effects_in_order():
    assert_sweeps(
        "def @main(%x: int32) { let %dead = (debug(1) + %x, %x * 2, debug(2)); %x }",
        "def @main(%x: int32) { let %a = debug(1); let %b = debug(2); %x }",
    )


def test_dead_branch_value_leaves_its_effect_under_the_test():
    assert_sweeps(
        """def @main(%x: int32) {
          let %r = ref(0);
          let %big = %x > 0;
          let %dead = if (%big) { ref_write(%r, 1); %x * 2 } else { %x * 3 };
          ref_read(%r)
        }""",
        """def @main(%x: int32) {
          let %r = ref(0);
          let %big = %x > 0;
          let %dead = if (%big) { ref_write(%r, 1); () } else { () };
          ref_read(%r)
        }""",
    )


def test_write_to_a_dead_cell_still_runs_its_operands():
    text = """def @main(%x: int32) {
      let %r = ref(0); let %dead = ref(()); ref_write(%dead, ref_write(%r, %x)); ref_read(%r)
    }"""
    residual_of(text, 5, transform=eliminate_dead_code)


def test_match_cast_is_kept_while_a_type_uses_its_name():
    assert_keeps("""def @main(%a: Tensor[(?), int32], %b: Tensor[(?), int32]) {
      let %unused = match_cast(%a, Tensor[(n), int32]);
      let %same = match_cast(%b, Tensor[(n), int32]);
      sum(%same)
    }""")


def test_second_run_finds_nothing_more():
    for index in range(50):
        once = eliminate_dead_code(partial_evaluate(program_at(3, index).module))
        assert eliminate_dead_code(once) is once


def test_body_of_an_opaque_function_is_left_whole():
    assert_keeps("def @main(%x: int32) { (fn (%p: int32, Primitive=1) { let %dead = %p + 1; %p })(%x) }")


GLOBALS = """
def @ping(%n: int32) -> int32 { @pong(%n) }
def @pong(%n: int32) -> int32 { @ping(%n) }
def @helper() -> int32 { 1 }
def @exported(global_symbol="exported") -> int32 { @helper() }
def @main() { let %unused = @ping; 0 }
"""


def test_globals_that_no_entry_reaches_go():
    assert list(eliminate_dead_code(module_of(GLOBALS)).functions) == ["helper", "exported", "main"]


def test_named_entries_replace_the_default_ones():
    assert list(eliminate_dead_code(module_of(GLOBALS), ["pong"]).functions) == ["ping", "pong"]


def test_unknown_entry_suggests_a_near_name():
    with pytest.raises(InputError, match=r"no function is called helpr; did you mean helper\?"):
        eliminate_dead_code(module_of(GLOBALS), ["helpr"])
