"""Text-in, text-out tests of passes."""

from ircheck.inference import check
from ircheck.ir.equality import first_difference
from ircheck.passes import PASSES
from ircheck.text import parse, to_text


def module_of(text):
    return parse(text if "#[version" in text else '#[version = "0.0.5"]\n' + text)


def apply_passes(module, passes):
    """Runs passes, given as names or functions, and checks the module after each."""
    for each in passes:
        module = (PASSES[each] if isinstance(each, str) else each)(module)
        check(module)
    return module


def optimize(text, passes):
    return apply_passes(module_of(text), passes)


def assert_optimizes(*, before, after, passes):
    got = optimize(before, passes)
    difference = first_difference(got, module_of(after))
    assert difference is None, f"{difference}\n{to_text(got)}"


def assert_unchanged(text, *, passes):
    """The passes give back the very module."""
    module = module_of(text)
    got = apply_passes(module, passes)
    assert got is module, to_text(got)
