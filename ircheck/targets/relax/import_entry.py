"""Gives an imported module back the type of `@main`, which Relax says with other names and less detail."""

from dataclasses import replace

from ircheck.ir import nodes as n
from ircheck.ir.attrs import NO_ATTRS
from ircheck.ir.dims import DimVar
from ircheck.ir.traverse import rewrite
from ircheck.ir.typeof import type_of
from ircheck.ir.types import same_type, substitute
from ircheck.targets.relax.import_calls import apply
from ircheck.targets.relax.import_scope import Scope
from ircheck.targets.relax.import_types import convert


def with_signature(imported: n.Module, source: n.Module) -> n.Module:
    """Raises Fault if the two differ in more than sizes."""
    old, wanted = imported.main, source.main
    if same_type(old.type, wanted.type):
        return imported
    names = {name: DimVar(name.name) for name in wanted.dim_params}
    params = tuple([n.Var(param.name, substitute(param.type, names)) for param in wanted.params])
    inner = "main_body"
    while inner in imported.functions:
        inner += "_"
    scope = Scope()
    result = apply(scope, n.Global(inner, old.type), params)
    body = scope.close(convert(result, substitute(wanted.result_type, names)))
    main = replace(old, params=params, body=body, result_type=type_of(body), dim_params=tuple(names.values()))
    renamed = rewrite(
        imported, lambda e: n.Global(inner, e.type) if isinstance(e, n.Global) and e.name == "main" else e
    )
    functions = {inner if name == "main" else name: each for name, each in renamed.functions.items()}
    functions[inner] = replace(functions[inner], private=True, attrs=NO_ATTRS)
    return n.Module({**functions, "main": main})
