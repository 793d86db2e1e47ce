import asyncio
import threading

import numpy as np
import pytest

from ircheck import builder as b
from ircheck import ir
from ircheck.builder import op
from ircheck.interpreter import interpret
from ircheck.ir.equality import first_difference
from ircheck.text import parse, to_text


def assert_built(built, text):
    assert first_difference(built.module, parse(f'#[version = "0.0.5"]\n{text}')) is None, to_text(
        built.module
    )


def run(built, *numbers):
    return interpret(built.module, [ir.array(number, "int32") for number in numbers]).result()


def test_unnamed_values_nest_and_shared_ones_are_bound():
    with b.module() as m, b.function("main", {"x": "int32"}) as f:
        (x,) = f.params
        twice = x + x
        b.ret(b.let("y", 2 - twice * twice) / 3)
    assert_built(m, "def @main(%x: int32) { let %t = %x + %x; let %y = 2 - %t * %t; %y / 3 }")


def test_effects_run_in_the_order_of_the_python():
    with b.module() as m, b.function("main") as f:
        cell = b.ref(1)
        before = b.ref_read(cell)
        b.ref_write(cell, 10)
        after = b.ref_read(cell)
        b.ret((after - before, f.params))
    assert run(m) == (9, ())


def test_a_long_python_loop_gives_a_long_block_not_a_deep_one():
    with b.module() as m, b.function("main", {"x": "int32"}) as f:
        (x,) = f.params
        for _ in range(4000):
            x = x + 1
        b.ret(x)
    assert len(m.module.main.body.bindings) > 900
    assert run(m, 1) == 4001


def test_numbers_take_the_dtype_that_their_place_needs():
    with b.module() as m, b.function("main", {"x": b.tensor("float16", 3), "i": "uint8"}) as f:
        x, i = f.params
        values = (x * 2, 1 + i, op.where(x > 0.5, x, 0), op.take(x, 0), np.float16([1, 2, 3]) - x)
        b.ret(values)
    assert [value.type.dtype for value in values] == ["float16", "uint8", "float16", "float16", "float16"]
    assert m.module.main.result_type.fields[1].dtype == "uint8"


def test_branches_that_bind_one_name_give_it_to_the_if():
    with b.module() as m, b.function("main", {"x": "int32"}) as f:
        with b.if_(f.params[0] == 0) as choice:
            with b.then():
                b.let("y", 1)
            with b.else_():
                b.let("y", 2)
        b.ret(choice.value)
    assert m.module.main.body.bindings[0].var.name == "y"
    assert (run(m, 0), run(m, 5)) == (1, 2)


def test_declared_globals_call_each_other():
    with b.module() as m:
        odd = m.declare("odd", b.function_type(["int32"], "bool"))
        for name, base, other in (("even", True, lambda: odd), ("odd", False, lambda: m["even"])):
            with b.function(name, {"k": "int32"}, returns="bool") as f:
                with b.if_(f.params[0] == 0) as answer:
                    with b.then():
                        b.result(base)
                    with b.else_():
                        b.result(other()(f.params[0] - 1))
                b.ret(answer.value)
        with b.function("main", {"k": "int32"}) as f:
            b.ret(odd(f.params[0]))
    assert run(m, 7) and not run(m, 8)


def test_the_prelude_takes_closures_and_bare_constructors():
    with b.module() as m:
        m.import_prelude()
        m.import_prelude()
        cons, nil = m.constructor("Cons"), m.constructor("Nil")
        with b.function("main", {"x": "int32"}) as f:
            with b.function(params={"y": "int32"}) as scale:
                b.ret(scale.params[0] * f.params[0])
            b.ret(m["sum"](m["map"](scale, cons(1, cons(2, nil)))))
    assert run(m, 10) == 30


def test_one_python_name_serves_as_a_size_in_many_functions():
    n = ir.DimVar("n")
    with b.module() as m:
        with b.function("twice", {"v": b.tensor("int32", n)}, pure=True, private=True) as twice:
            b.ret(op.concatenate([twice.params[0], twice.params[0]]))
        with b.function("main", {"v": b.tensor("int32", "?")}, b.tensor("int32", "?"), exported="run") as f:
            with b.dataflow():
                longer = twice(b.match_cast(f.params[0], b.tensor("int32", n)))
                b.output(longer)
            b.ret(longer)
    assert longer.type == b.tensor("int32", n * 2)
    assert m.module.main.attrs["global_symbol"] == "run"
    assert run(m, [1, 2]).tolist() == [1, 2, 1, 2]


def test_an_exception_leaves_no_frame_and_no_half_made_code():
    with b.module() as m:
        with pytest.raises(ZeroDivisionError), b.function("main"), b.dataflow():
            raise ZeroDivisionError
        with b.function("main") as f:
            with pytest.raises(ZeroDivisionError), b.function("lost") as lost:
                raise ZeroDivisionError
            with pytest.raises(b.BuildError, match="outside"):
                lost()
            b.ret(len(f.params))
    assert_built(m, "def @main() { 0 }")
    with pytest.raises(b.BuildError, match="needs an open module"):
        op.add(1, 2)


def test_threads_build_side_by_side():
    both_inside = threading.Barrier(2)
    results = {}

    def build(number):
        with b.module() as m, b.function("main"):
            both_inside.wait(10)
            value = op.add(number, number)
            both_inside.wait(10)
            b.ret(value)
        results[number] = run(m)

    threads = [threading.Thread(target=build, args=(number,)) for number in (1, 2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results == {1: 2, 2: 4}


def test_tasks_build_side_by_side():
    async def build(number):
        with b.module() as m, b.function("main"):
            await asyncio.sleep(0)
            b.ret(number)
        return run(m)

    async def both():
        return await asyncio.gather(build(1), build(2))

    assert asyncio.run(both()) == [1, 2]


def test_operators_can_be_listed_and_probed():
    assert {"add", "nn"} <= set(dir(op))
    assert "relu" in dir(op.nn)
    assert not hasattr(op, "nothing")
