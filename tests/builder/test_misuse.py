"""Each case runs inside `@main(%x: int32, %v: Tensor[(?), float32])`; `# !` marks the line to blame."""

import inspect

import pytest

from ircheck import builder as b
from ircheck import ir
from ircheck.builder import op

CASES = []


def refused(message):
    def register(case):
        CASES.append(pytest.param(case, message, id=case.__name__))
        return case

    return register


@refused("no return")
def no_return(m, x, v):
    with b.function("f"):  # !
        b.let("y", x)


@refused("already has a return")
def two_returns(m, x, v):
    b.ret(x)
    b.ret(x)  # !


@refused("comes after")
def code_after_return(m, x, v):
    b.ret(x)
    op.add(x, x)  # !


@refused("ret must stand directly in a function")
def return_in_a_branch(m, x, v):
    with b.if_(x > 0), b.then():
        b.ret(x)  # !


@refused("an if cannot be in a dataflow block")
def if_in_dataflow(m, x, v):
    with b.dataflow():
        b.let("y", x)
        with b.if_(x > 0):  # !
            pass


@refused("is an effect")
def ref_in_dataflow(m, x, v):
    with b.dataflow():
        b.ref(x)  # !


@refused("is an effect")
def impure_call_in_dataflow(m, x, v):
    with b.function("f") as f:
        b.ret(1)
    with b.dataflow():
        f()  # !


@refused("cannot be in a pure function")
def debug_in_pure_function(m, x, v):
    with b.function("f", pure=True):
        op.debug(x)  # !


@refused("no else branch")
def missing_else(m, x, v):
    with b.if_(x > 0):  # !
        with b.then():
            b.result(1)
        assert x.type


@refused("must follow a then")
def missing_then(m, x, v):
    with b.if_(x > 0), b.else_():  # !
        b.result(1)


@refused("already has its then branch")
def repeated_then(m, x, v):
    with b.if_(x > 0):
        with b.then():
            b.result(1)
        with b.then():  # !
            b.result(2)


@refused("binds %y but this one binds %z")
def branches_bind_different_names(m, x, v):
    with b.if_(x > 0):
        with b.then():
            b.let("y", 1)
        with b.else_():
            b.let("z", 2)  # !


@refused("gives int32 but this one bool")
def branches_of_different_types(m, x, v):
    with b.if_(x > 0):
        with b.then():
            b.result(x)
        with b.else_():
            b.result(x > 1)  # !


@refused("local to the dataflow block")
def dataflow_variable_outside(m, x, v):
    with b.dataflow():
        y = x + 1
    b.ret(y)  # !


@refused("cannot capture")
def dataflow_variable_captured(m, x, v):
    with b.dataflow():
        y = x + 1
        with b.function():
            b.ret(y)  # !


@refused("not bound in this dataflow block")
def output_from_elsewhere(m, x, v):
    y = b.let("y", x)
    with b.dataflow():
        b.output(y)  # !


@refused("used outside the block")
def variable_outside_its_block(m, x, v):
    with b.block():
        y = b.let("y", x)
    b.ret(y)  # !


@refused("belongs to another module")
def variable_of_another_module(m, x, v):
    with b.module(), b.function("main"):
        b.ret(x)  # !


@refused("private function cannot have an exported name")
def exported_private_function(m, x, v):
    with b.module(), b.function("f", private=True, exported="f"):  # !
        b.ret(1)


@refused("never defined")
def declared_only(m, x, v):
    m.declare("later", b.function_type([], "int32"))  # !
    b.ret(x)


@refused("dtype")
def operands_of_two_dtypes(m, x, v):
    op.add(x, v)  # !


@refused("did you mean nn.relu")
def misspelt_operator(m, x, v):
    op.nn.rleu(v)  # !


@refused("did you mean main")
def misspelt_global(m, x, v):
    m["mian"]  # !


@refused("argument 1 of %f must be int32")
def wrong_argument(m, x, v):
    with b.function("f", {"k": "int32"}) as f:
        b.ret(1)
    f(v)  # !


@refused("result type is needed")
def recursion_without_result_type(m, x, v):
    with b.function("f") as f:
        f()  # !


@refused("Python cannot branch")
def python_if(m, x, v):
    bool(x > 0)  # !


@refused("cannot be a constant")
def text_as_operand(m, x, v):
    op.add(x, "one")  # !


@refused("cannot be a constant")
def number_too_large(m, x, v):
    b.const(300, "int8")  # !


@refused("int32 cannot hold it exactly")
def fraction_as_integer(m, x, v):
    b.const([1, 1.5], "int32")  # !


@refused("overflow")
def float_too_large(m, x, v):
    op.add(v, 1e60)  # !


@refused("add .value")
def block_in_place_of_its_value(m, x, v):
    with b.block() as inner:
        b.result(x)
    b.ret(inner)  # !


@refused("each parameter needs a name and a type")
def parameter_without_type(m, x, v):
    with b.function("f", ["k"]):  # !
        b.ret(1)


@refused("an attribute cannot hold")
def attribute_that_has_no_text(m, x, v):
    with b.function("f", attrs={"note": print}):  # !
        b.ret(1)


@refused("already has a definition of Nil")
def import_that_takes_a_constructors_name(m, x, v):
    m.data_type("Stack", {"Nil": []})
    m.import_prelude()  # !


@refused("already has its else branch")
def repeated_else(m, x, v):
    with b.if_(x > 0):
        for branch in (b.then, b.else_, b.else_):
            with branch():  # !
                b.result(1)


@refused("size n .* is not known outside")
def size_escapes(m, x, v):
    with b.block():
        sized = b.match_cast(v, b.tensor("float32", ir.DimVar("n")))
        b.result(sized)  # !


@refused("no clause takes Off")
def match_misses_a_case(m, x, v):
    on, _ = m.data_type("Switch", {"On": [], "Off": []})
    with b.match(on()) as choice, b.clause(on):  # !
        b.result(1)
    b.ret(choice.value + x)


@refused("no type is called Missing")
def field_of_unknown_type(m, x, v):
    m.data_type("Box", {"Full": [b.data("Missing")]})  # !
    b.ret(x)


@refused("nothing here says what A is")
def unsettled_type_argument(m, x, v):
    (none,) = m.data_type("Maybe", {"Nothing": []}, [ir.TypeVar("A")])
    none()  # !


@pytest.mark.parametrize(("case", "message"), CASES)
def test_misuse_is_an_error_at_the_users_line(case, message):
    lines, first = inspect.getsourcelines(case)
    (marked,) = [number for number, line in enumerate(lines, first) if "# !" in line]
    params = {"x": "int32", "v": b.tensor("float32", "?")}
    with (
        pytest.raises(b.BuildError, match=message) as caught,
        b.module() as m,
        b.function("main", params) as f,
    ):
        case(m, *f.params)
    assert str(caught.value).startswith(f"{__file__}:{marked}: ")
