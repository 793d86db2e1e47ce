"""Small programs as text, for the tests of the parser, the printer and inference."""

import pytest

from ircheck.interpreter import interpret
from ircheck.ir import array
from ircheck.ir.equality import first_difference
from ircheck.text import SourceError, format_value, parse, to_text

LIST = "type List[A] { Cons(A, List[A]), Nil }\n"


def main(body, params="%x: int32"):
    return f"def @main({params}) {{ {body} }}"


def result(text, *args):
    """What the program gives, as text. Integer arguments are int32."""
    values = [array(each, "int32") if isinstance(each, int) else each for each in args]
    return format_value(interpret(parse(text), values).result())


def refusal(text, path=None):
    with pytest.raises(SourceError) as caught:
        parse(text, path)
    return caught.value


def assert_round_trips(module):
    for inline in (False, True):
        text = to_text(module, inline_constants=inline)
        assert first_difference(module, parse(text)) is None, text
