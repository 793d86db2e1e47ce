"""Turns the loose result of an edit into a checked program with arguments that fit, or gives it up."""

from collections.abc import Callable
from dataclasses import replace

from ircheck import ir
from ircheck.campaign.reducer.program import Program
from ircheck.campaign.reducer.values import Unfit, fit_arguments
from ircheck.inference import check, infer
from ircheck.ir.errors import CheckError
from ircheck.ir.traverse import binders, reachable_globals, written_types
from ircheck.ir.types import walk_type


def repaired(program: Program) -> Program:
    module = _checked(program.module)
    return Program(module, None if program.args is None else fit_arguments(program.args, module))


def swept(program: Program) -> Program:
    """Without the functions, types and devices that `@main` cannot reach."""
    module = program.module
    functions = {name: module.functions[name] for name in reachable_globals(module, ["main"])}
    if not module.types and not module.devices:
        return program.with_module(functions=functions)
    pending: list[ir.Type] = []
    devices: list[object] = []
    for node in (node for function in functions.values() for node in ir.walk(function)):
        pending.extend(written_types(node))
        if isinstance(node, ir.Construct | ir.ConstructorRef):
            pending.append(ir.DataType(node.constructor.owner))
        elif isinstance(node, ir.OpCall) and node.op == "on_device":
            devices.extend(node.attrs.values())
    used: set[str] = set()
    while pending:
        for part in walk_type(pending.pop()):
            if isinstance(part, ir.DataType) and part.name not in used and part.name in module.types:
                used.add(part.name)
                pending.extend(
                    field for each in module.types[part.name].constructors for field in each.fields
                )
    types = {name: typedef for name, typedef in module.types.items() if name in used}
    kept = tuple([device for device in module.devices if device in devices])
    return program.with_module(functions=functions, types=types, devices=kept)


def _checked(module: ir.Module) -> ir.Module:
    def as_it_is() -> ir.Module:
        check(module)
        return module

    remedies: list[Callable[[], ir.Module]] = [
        as_it_is,
        lambda: infer(_erased(module, thoroughly=False)),
        lambda: infer(_erased(module, thoroughly=True)),
    ]
    for remedy in remedies:
        try:
            return remedy()
        except CheckError:
            continue
    raise Unfit


def _erased(module: ir.Module, thoroughly: bool) -> ir.Module:
    """Forgets the types that inference finds from below; `thoroughly`, also those that come from uses."""
    renamed: dict[ir.Var, ir.Var] = {}

    def pattern(old: ir.Pattern) -> ir.Pattern:
        if isinstance(old, ir.Var):
            return renamed[old]
        return old if isinstance(old, ir.Wildcard) else replace(old, fields=tuple(map(pattern, old.fields)))

    def visit(old: ir.Expr) -> ir.Expr:
        if isinstance(old, ir.Var):
            return renamed.get(old, old)
        if not isinstance(old, ir.Function) or (thoroughly and not old.type.generic):
            renamed.update({var: ir.Var(var.name) for var in binders(old)})
        match new := ir.map_children(old, visit):
            case ir.OpCall() | ir.Global():
                return replace(new, type=ir.HOLE)
            case ir.Block():
                bindings = [ir.Binding(renamed[each.var], each.value, each.flow) for each in new.bindings]
                return ir.Block(tuple(bindings), new.result)
            case ir.Function():
                params = tuple([renamed.get(param, param) for param in new.params])
                return replace(new, params=params, result_type=ir.HOLE)
            case ir.Match():
                clauses = [ir.Clause(pattern(each.pattern), each.body) for each in new.clauses]
                return replace(new, clauses=tuple(clauses))
            case ir.Call() | ir.Construct() if thoroughly or isinstance(new, ir.Call):
                return replace(new, type_args=())
        return new

    functions = {
        name: replace(
            each,
            body=visit(each.body),
            result_type=ir.HOLE if thoroughly or name == "main" else each.result_type,
        )
        for name, each in module.functions.items()
    }
    return replace(module, functions=functions)
