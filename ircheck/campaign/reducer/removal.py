"""Takes operators or results out of a program, to see whether its failure needs them."""

from collections.abc import Collection
from dataclasses import replace

from ircheck import ir
from ircheck.campaign.reducer.program import Program
from ircheck.campaign.reducer.repair import repaired
from ircheck.campaign.reducer.stand_ins import known_value
from ircheck.campaign.reducer.values import Unfit
from ircheck.campaign.reducer.view import Site, View
from ircheck.ir.stack import deep_stack
from ircheck.passes import PASSES


@deep_stack()
def without_operators(
    module: ir.Module, args: tuple[ir.Value, ...], names: Collection[str]
) -> ir.Module | None:
    """Each of their calls becomes the first value that it had in the run. Its operands still run."""
    view = View(Program(module, args))

    def rebuilt(site: Site) -> ir.Expr:
        inner = iter(site.children)
        expr = ir.map_children(site.expr, lambda _: rebuilt(next(inner)))
        if not isinstance(expr, ir.OpCall) or expr.op not in names:
            return expr
        operands = [ir.Binding(ir.Var("_", ir.type_of(each)), each) for each in expr.args]
        return ir.block(operands, known_value(view, expr.type, view.value_of(site)))

    try:
        functions = {site.owner: rebuilt(site) for site in view.sites if site.parent is None}
        return repaired(view.program.with_module(functions=functions)).module
    except Unfit:
        return None


@deep_stack()
def with_one_result(module: ir.Module, field: int) -> ir.Module | None:
    """Only what that field of `@main`'s tuple needs."""
    body = module.main.body
    bindings, result = (body.bindings, body.result) if isinstance(body, ir.Block) else ((), body)
    if not isinstance(result, ir.Tuple):
        return None
    body = ir.block(bindings, result.fields[field])
    main = replace(module.main, body=body, result_type=ir.type_of(body))
    try:
        return PASSES["dce"](repaired(Program(module, None).with_function("main", main)).module)
    except Unfit:
        return None
