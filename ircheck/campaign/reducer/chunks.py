"""Cuts runs of definitions, bindings and list cells: whole, then by halves, quarters and so on."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Literal, TypeAlias

from ircheck import ir
from ircheck.campaign.reducer.inlining import promoted
from ircheck.campaign.reducer.program import Program
from ircheck.campaign.reducer.repair import swept
from ircheck.campaign.reducer.stand_ins import (
    known_value,
    new_input,
    substituted,
    takes_inputs,
    variables_of_type,
)
from ircheck.campaign.reducer.values import Unfit, is_plain_data, simplest_expr
from ircheck.campaign.reducer.view import Edit, Site, View

StandIn: TypeAlias = Literal["input", "variable", "literal"]

_FEW = 8


def _lengths(count: int) -> Iterator[int]:
    while count > 1:
        yield count
        count = (count + 1) // 2
    yield 1


def _runs(count: int, length: int) -> Iterator[tuple[int, int]]:
    """Later ones first, as less depends on them."""
    return ((max(end - length, 0), end) for end in range(count, 0, -length))


def drop_definitions(view: View) -> Iterator[Edit]:
    yield partial(swept, view.program)
    names = [name for name in view.module.functions if name != "main"]
    for length in _lengths(len(names)):
        for start, end in _runs(len(names), length):
            yield partial(_without_functions, view, set(names[start:end]))
            if length > _FEW:
                yield partial(_started_at, view, names[start])


def _started_at(view: View, name: str) -> Program:
    return swept(promoted(view, name))


def _without_functions(view: View, names: set[str]) -> Program:
    """One that the rest still uses keeps its signature, and gives a parameter or a plain value."""
    functions = {}
    for name, function in view.module.functions.items():
        if name not in names:
            functions[name] = function
        elif any(use.owner not in names for use in view.uses.get(name, ())):
            passed = [param for param in function.params if param.type == function.result_type]
            body = passed[0] if passed else simplest_expr(function.result_type, view.module)
            functions[name] = replace(function, body=body)
    return view.program.with_module(functions=functions)


def drop_bindings(view: View) -> Iterator[Edit]:
    blocks = [(site, len(site.children) - 1) for site in view.sites if isinstance(site.expr, ir.Block)]
    for length in _lengths(max([count for _, count in blocks], default=0)):
        for site, count in blocks:
            for start, end in _runs(count, length) if 2 * count > length else ():
                if start and end == count and site.expr is view.module.main.body:
                    yield partial(_ended_at, view, site, start - 1)
                if takes_inputs(view, site):
                    yield partial(_without_bindings, view, site, start, end, "input")
                yield partial(_without_bindings, view, site, start, end, "variable")
                yield partial(_without_bindings, view, site, start, end, "literal")


def _ended_at(view: View, site: Site, last: int) -> Program:
    assert isinstance(site.expr, ir.Block)
    bindings = site.expr.bindings
    return view.replaced(site, ir.block(bindings[:last], bindings[last].value))


def _without_bindings(view: View, site: Site, start: int, end: int, stand_in: StandIn) -> Program:
    """What later code needs gets a stand-in, or else stays.

    An earlier variable as the stand-in keeps a chain whole, so that a wrong value still reaches the result.
    """
    assert isinstance(site.expr, ir.Block)
    bindings = site.expr.bindings
    rest = ir.block(bindings[end:], site.expr.result)
    needed = set(ir.free_vars(rest))
    kept: list[ir.Binding] = []
    inputs: list[tuple[ir.Var, ir.Value]] = []
    substitutes: dict[ir.Var, ir.Expr] = {}

    def substitute_for(var: ir.Var) -> ir.Expr | None:
        if stand_in == "variable":
            earlier = variables_of_type(site.children[start], var.type)
            return next((each for each in earlier if each is not bindings[start].var), None)
        value = view.value_of(var)
        if not isinstance(var.type, ir.TensorType) and (value is None or not is_plain_data(value)):
            return None
        if stand_in == "literal":
            return known_value(view, var.type, value)
        inputs.append(new_input(view, var.type, value))
        return ir.cast_to(inputs[-1][0], var.type)

    for binding in reversed(bindings[start:end]):
        if isinstance(binding.value, ir.Cast) and binding.value.binds:
            stays = binding.var in needed or end - start > 1
        elif (stays := binding.var in needed) and (found := substitute_for(binding.var)):
            substitutes[binding.var], stays = found, False
        if stays:
            kept.append(binding)
            needed.update(ir.free_vars(binding.value))
    if len(kept) == end - start:
        raise Unfit
    shorter = substituted(ir.block([*bindings[:start], *reversed(kept)], rest), substitutes)
    return view.replaced(site, shorter).with_inputs(inputs)


def shorten_lists(view: View) -> Iterator[Edit]:
    """Every edit pays for the size of the arguments, so long ones go first."""
    args = view.program.args or ()
    for index, value in enumerate(args):
        cells = _spine(value)
        if len(cells) > _FEW:
            for length in (_FEW, len(cells) // 2, len(cells) * 3 // 4):
                for start in (0, len(cells) - length):
                    yield partial(_with_cells, view, index, [*cells[start : start + length - 1], cells[-1]])


def _spine(value: ir.Value) -> list[ir.Data]:
    cells: list[ir.Data] = []
    following = [value] if isinstance(value, ir.Data) else []
    while following:
        cells.append(following[-1])
        following = [field for field in cells[-1].fields if isinstance(field, ir.Data)]
    return cells


def _with_cells(view: View, index: int, cells: list[ir.Data]) -> Program:
    value = cells[-1]
    for cell in reversed(cells[:-1]):
        link = max(place for place, field in enumerate(cell.fields) if isinstance(field, ir.Data))
        value = ir.Data(cell.constructor, (*cell.fields[:link], value, *cell.fields[link + 1 :]))
    args = view.program.args or ()
    return Program(view.module, (*args[:index], value, *args[index + 1 :]))
