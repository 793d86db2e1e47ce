"""Text-in, text-out tests of passes."""

from ircheck.inference import check
from ircheck.ir.equality import first_difference, structurally_equal
from ircheck.passes import PASSES
from ircheck.text import parse, to_text


def module_of(text):
    return parse(text if "#[version" in text else '#[version = "0.0.5"]\n' + text)


def optimize(text, passes):
    """Runs passes, given as names or functions, and checks the module after each."""
    module = module_of(text)
    for each in passes:
        module = (PASSES[each] if isinstance(each, str) else each)(module)
        check(module)
    return module


def assert_optimizes(*, before, after, passes):
    got, wanted = optimize(before, passes), module_of(after)
    assert structurally_equal(got, wanted), f"{first_difference(got, wanted)}\n{to_text(got)}"


def assert_unchanged(text, *, passes):
    assert_optimizes(before=text, after=text, passes=passes)
