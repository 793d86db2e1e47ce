"""Runs program text on the interpreter."""

import numpy as np

from ircheck import ir
from ircheck.interpreter import interpret
from ircheck.text import parse

LIST = "type List { Cons(int32, List), Nil }\n"


def module_of(text):
    return parse(f'#[version = "0.0.5"]\n{text}')


def run_text(text, *args, **options):
    """Python's integers, and lists of them, become int32."""
    values = [ir.array(arg, "int32") if isinstance(arg, int | list) else arg for arg in args]
    return interpret(module_of(text), values, **options)


def plain(value):
    """Tensors as Python's numbers and lists, so that `==` compares them."""
    return value.tolist() if isinstance(value, np.ndarray) else tuple(map(plain, value))


def list_value(numbers):
    value = ir.Data("Nil")
    for number in reversed(numbers):
        value = ir.Data("Cons", (ir.array(number, "int32"), value))
    return value
