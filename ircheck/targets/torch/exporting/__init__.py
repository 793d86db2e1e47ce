"""Writes a module as Python for PyTorch. This imports without PyTorch.

The source has two free names, which whoever runs it supplies: the decorator `compiled`, and `cond`.
Its function `run` takes `@main`'s arguments, and makes the calls that one input is tested by.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from ircheck.ir import nodes as n
from ircheck.ir.traverse import reachable_globals, walk
from ircheck.ir.typeof import type_of
from ircheck.ir.types import DataType, FuncType, RefType, TensorType, TupleType, Type, walk_type
from ircheck.targets.interface import Unsupported
from ircheck.targets.kit.scripts import tuple_code
from ircheck.targets.torch.dialect import TORCH_DTYPES
from ircheck.targets.torch.exporting.functions import ENDING, Functions
from ircheck.targets.torch.exporting.operators import is_number
from ircheck.targets.torch.exporting.outlining import outlined
from ircheck.targets.torch.exporting.refs import COPY, HOLDER, STORAGE, STORE
from ircheck.targets.torch.exporting.style import SCALARS, Style
from ircheck.targets.torch.exporting.writer import Writer
from ircheck.targets.torch.spellings.code import is_static

# The last are tried first.
CHOICES = (SCALARS, STORAGE, STORE, COPY, ENDING, HOLDER)
SPELLING_SWITCHES = tuple([switch for ways in CHOICES for switch in ways.switches])
# What each run starts with, if the program calls these helpers.
_RESETS = {"pooled(": "used[0] = 0", "allocated(": "heap.clear()", "new_global(": "heap.clear()"}


@dataclass(frozen=True, slots=True, eq=False)
class Source:
    text: str
    # Keyword arguments for `torch.compile`.
    options: Mapping[str, bool]
    # The Python class of each constructor, and the dtypes whose scalars are Python's own numbers.
    classes: Mapping[str, str]
    numbers: tuple[str, ...]
    # Whether Dynamo will have to cut it into several graphs.
    breaks: bool


def to_python(module: n.Module, style: Style) -> Source:
    """Raises Unsupported."""
    module = replace(module, functions={x: module.functions[x] for x in reachable_globals(module, ["main"])})
    nodes = [node for function in module.functions.values() for node in walk(function)]
    shown = [type_of(node) for node in nodes if isinstance(node, n.OpCall) and node.op == "debug"]
    crossing = _constructors_in(module, [*module.main.type.params, module.main.result_type, *shown])
    module, compiled = _with_scope(module, style, nodes)
    writer = Writer(style)
    functions = Functions(module, writer, compiled)
    for name in crossing:
        functions.class_of(name)
    for name, function in module.functions.items():
        functions.define(functions.globals[name], function)
    params = list(map(functions.name, module.main.params))
    entry = "main"
    if module.main in compiled and not shown and style.sometimes("overwrites", 4):
        entry = _overwriting(writer, module.main, params)
    _write_run(writer, module.main, entry, params, bool(shown))
    options = {} if style.dynamic is None else {"dynamic": style.dynamic}
    # Dynamo then traces `item` and `nonzero` too.
    if not (style.break_after or any(isinstance(x, n.If) for x in nodes)) and style.sometimes("fullgraph", 3):
        options["fullgraph"] = True
    return Source(writer.text(), options, functions.classes, style.numbers, writer.breaks)


def _constructors_in(module: n.Module, types: list[Type]) -> list[str]:
    """Of the values that pass between us and the program, which may hold only tensors, tuples and data."""
    found: list[str] = []
    while types:
        for part in walk_type(types.pop()):
            if isinstance(part, FuncType | RefType):
                raise Unsupported("a function or a ref that enters or leaves the program")
            if isinstance(part, TensorType) and part.dtype not in TORCH_DTYPES:
                raise Unsupported(f"PyTorch has almost no operators on {part.dtype}")
            for each in module.types[part.name].constructors if isinstance(part, DataType) else ():
                if each.name not in found:
                    found.append(each.name)
                    types += each.fields
    return found


def _with_scope(module: n.Module, style: Style, nodes: list[n.Expr]) -> tuple[n.Module, set[n.Function]]:
    """The functions to compile. Where the style's choice does not apply, that is `@main`."""
    inner = {node for node in nodes if isinstance(node, n.Function)} - {module.main}
    if style.scope == "functions" and inner:
        return module, inner
    if style.scope.endswith("ref") and (made := outlined(module.main, style.scope == "last ref")):
        return replace(module, functions={**module.functions, "main": made[0]}), {made[1]}
    return module, {module.main}


def _overwriting(writer: Writer, main: n.Function, params: list[str]) -> str:
    """Writes the results into the inputs, as an optimizer's step does. Gives the function to call."""
    whole = main.result_type
    results = whole.fields if isinstance(whole, TupleType) else (whole,)
    if not results or not all(isinstance(each, TensorType) for each in results):
        return "main"
    numbers, entry = writer.style.numbers, writer.name("update")
    spare = {x: y for x, y in zip(params, main.params, strict=True) if isinstance(y.type, TensorType)}
    spare = {name: var for name, var in spare.items() if not is_number(var.type, numbers)}
    names = [writer.name("out") for _ in results]
    together = tuple_code(names) if isinstance(whole, TupleType) else names[0]
    writer.lines.append("@compiled")
    with writer.under(f"def {entry}({', '.join(params)}):"):
        writer.lines.append(f"{together} = main({', '.join(params)})")
        tensors = [
            (x, type_) for x, type_ in zip(names, results, strict=True) if not is_number(type_, numbers)
        ]
        # A result may be an input, or a view of one.
        writer.lines += [f"{name} = {name}.clone()" for name, _ in tensors]
        for name, type_ in tensors:
            if place := next((x for x, var in spare.items() if var.type == type_ and is_static(var)), None):
                writer.lines.append(f"{name} = {place}.copy_({name})")
                del spare[place]
        writer.lines += [*[f"{name}.fill_(1)" for name in spare], f"return {together}"]
    return entry


def _write_run(writer: Writer, main: n.Function, entry: str, params: list[str], prints: bool) -> None:
    style, code = writer.style, "\n".join(writer.lines)
    resets = ["printed.clear()"] * prints + [line for name, line in _RESETS.items() if name in code]
    with writer.under(f"def run({', '.join(params)}):"):
        for count, layout in enumerate(style.calls, 1):
            way = f"{layout}({{}})" if layout else "{}.clone()" if entry != "main" else "{}"
            args = [
                way.format(name)
                if isinstance(x.type, TensorType) and not is_number(x.type, style.numbers)
                else name
                for name, x in zip(params, main.params, strict=True)
            ]
            writer.lines += resets
            writer.lines.append(f"{'return ' * (count == len(style.calls))}{entry}({', '.join(args)})")
