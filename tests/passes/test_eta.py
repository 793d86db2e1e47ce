from functools import partial

from support.optimizes import assert_optimizes, assert_unchanged

from ircheck.passes import eta_expand

DEFINITIONS = """
type Box[A] { Box(A) }
def @twice(%x: int32) -> int32 { %x + %x }
def @apply[B](%f: fn (int32) -> B) -> B { %f(1) }
"""


def test_constructors_and_globals_used_as_values_are_wrapped():
    assert_optimizes(
        before=DEFINITIONS + "def @main() { (@apply(Box), @apply(@twice)) }",
        after=DEFINITIONS
        + """def @main() {
            (@apply(fn (%a: int32, Pure=True) { Box(%a) }), @apply(fn (%a: int32) { @twice(%a) }))
        }""",
        passes=["eta"],
    )


def test_wrapper_of_a_generic_global_is_generic():
    identity = "def @same[A](%x: A) -> A { %x }"
    assert_optimizes(
        before=identity + "def @main() { let %f = @same; (%f(1), %f(True)) }",
        after=identity + "def @main() { let %f = fn [A](%a: A) -> A { @same(%a) }; (%f(1), %f(True)) }",
        passes=["eta"],
    )


def test_direct_calls_are_left_alone():
    assert_unchanged(DEFINITIONS + "def @main() { Box(@twice(1)) }", passes=["eta"])


def test_each_kind_can_be_switched_off():
    assert_unchanged(
        DEFINITIONS + "def @main() { @apply(@twice) }", passes=[partial(eta_expand, functions=False)]
    )
    assert_unchanged(
        DEFINITIONS + "def @main() { @apply(Box) }", passes=[partial(eta_expand, constructors=False)]
    )
