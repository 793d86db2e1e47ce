"""What Python is given is its own, on every engine."""

import numpy as np
import pytest

import ircheck

on_every_engine = pytest.mark.parametrize("engine", ["interp", "pe", "llvm"])
TABLE = 'tensor([1, 2], dtype="int32")'
VECTOR = "Tensor[(2), int32]"


@on_every_engine
def test_writing_into_a_result_changes_nothing_else(engine):
    module = ircheck.parse(
        f"type Box[T] {{ Full(T) }}\ndef @main(%v: {VECTOR}) "
        f"{{ ({TABLE}, 5, %v, reshape(%v, newshape=[2, 1]), Full({TABLE}), ref({TABLE})) }}"
    )
    text, given = ircheck.to_text(module), np.int32([3, 4])
    *arrays, box, cell = ircheck.run(module, [given], engine)
    for each in (*arrays, box.fields[0], cell.content):
        each[...] = 0
    assert (ircheck.to_text(module), given.tolist()) == (text, [3, 4])


@on_every_engine
@pytest.mark.parametrize("captured", [TABLE, 'ones(shape=[1000000], dtype="int32")'])
def test_writing_into_what_a_closure_gave_changes_nothing(engine, captured):
    module = ircheck.parse(f"def @main() {{ let %t = {captured}; (%t, fn () {{ %t }}) }}")
    table, function = ircheck.run(module, [], engine)
    table[...] = function()[...] = 0
    assert function()[0] == 1


def test_a_ref_never_holds_one_of_the_modules_constants():
    module = ircheck.parse(
        f"def @main(%r: ref({VECTOR})) {{ ref_write(%r, {TABLE}); fn () {{ ref_write(%r, {TABLE}) }} }}"
    )
    text, cell = ircheck.to_text(module), ircheck.ir.Cell(np.int32([0, 0]))
    write = ircheck.run(module, [cell])
    cell.content[...] = 0
    write()
    assert cell.content.tolist() == [1, 2]
    cell.content[...] = 0
    assert ircheck.to_text(module) == text


@on_every_engine
def test_hooks_get_copies(engine):
    def debug(value, stack):
        for each in (value, *[local for frame in stack for local in frame.locals.values()]):
            each[...] = 0

    def backend(name, args):
        args[0][...] = 0
        return args[0]

    module = ircheck.parse(
        f'def @f(%a: {VECTOR}, Compiler="mine", global_symbol="f") {{ %a }}\n'
        f"def @main(%v: {VECTOR}) {{ let %t = {TABLE}; debug(%t) + @f(%t) + @f(%v) + %t + %v }}"
    )
    result = ircheck.run(module, [np.int32([10, 20])], engine, hooks=ircheck.Hooks(debug, {"mine": backend}))
    assert result.tolist() == [12, 24]


@on_every_engine
@pytest.mark.parametrize(
    "made", ["@pair(%x)", "@through(%x)", "@maker(%x)", "(@through(%x), 1).0", "@later(%x)()"]
)
def test_a_closure_from_a_generic_function_refuses_another_type(engine, made):
    module = ircheck.parse(f"""
        type Box[T] {{ Full(T) }}
        def @pair[T](%a: T) {{ fn (%b: T) {{ (%a, %b) }} }}
        def @through[U](%a: U) {{ @pair(%a) }}
        def @later[U](%a: U) {{ fn () {{ @pair(%a) }} }}
        def @maker[T](%a: T) -> fn (T) -> Box[T] {{ Full }}
        def @main(%x: int32) {{ {made} }}""")
    function = ircheck.run(module, [np.int32(1)], engine)
    function(np.int32(2))
    with pytest.raises(ircheck.InputError, match="float32 where int32 is needed"):
        function(np.float32(2))
