"""Steps that keep a program's meaning and remove its plumbing."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from ircheck import ir
from ircheck.campaign.reducer.program import Program
from ircheck.campaign.reducer.stand_ins import substituted
from ircheck.campaign.reducer.values import Unfit
from ircheck.campaign.reducer.view import Edit, Site, View
from ircheck.ir.traverse import pattern_vars
from ircheck.ir.types import match_dims


def inline_bindings(view: View) -> Iterator[Edit]:
    for site in view.sites:
        if isinstance(site.expr, ir.Block):
            for index, binding in enumerate(site.expr.bindings):
                uses = view.uses.get(binding.var, ())
                if isinstance(binding.value, ir.Block):
                    yield partial(_flattened, view, site, index)
                if len(uses) == 1 or (uses and site.children[index].nodes <= 2):
                    yield partial(_inlined, view, site, index)
                if not uses and len(site.children[index].children) > 1:
                    yield partial(_split, view, site, index)


def _spliced(view: View, site: Site, index: int, middle: list[ir.Binding]) -> Program:
    assert isinstance(site.expr, ir.Block)
    bindings = site.expr.bindings
    return view.replaced(
        site, ir.block([*bindings[:index], *middle, *bindings[index + 1 :]], site.expr.result)
    )


def _flattened(view: View, site: Site, index: int) -> Program:
    assert isinstance(site.expr, ir.Block)
    binding = site.expr.bindings[index]
    inner = binding.value
    assert isinstance(inner, ir.Block)
    return _spliced(view, site, index, [*inner.bindings, replace(binding, value=inner.result)])


def _split(view: View, site: Site, index: int) -> Program:
    """An unused value is there for the effects of its parts."""
    parts = [part.expr for part in site.children[index].children if part.children]
    return _spliced(view, site, index, [ir.Binding(ir.Var("v", ir.type_of(part)), part) for part in parts])


def _inlined(view: View, site: Site, index: int) -> Program:
    assert isinstance(site.expr, ir.Block)
    bindings = site.expr.bindings
    var, value = bindings[index].var, bindings[index].value
    if var in ir.free_vars(value):
        raise Unfit
    rest = substituted(ir.block(bindings[index + 1 :], site.expr.result), {var: value})
    return view.replaced(site, ir.block(bindings[:index], rest))


def simplify_expressions(view: View) -> Iterator[Edit]:
    """Calls of known functions, matches and projections of literals, and blocks inside operands."""
    for site in view.sites:
        match expr := site.expr:
            case ir.Call(callee=ir.Function() | ir.Global() | ir.ConstructorRef()):
                yield partial(_call_unfolded, view, site)
            case ir.Projection(value=ir.Tuple(fields)):
                yield partial(view.replaced, site, fields[expr.index])
            case ir.RefRead(ref=ir.RefNew(content)):
                yield partial(view.replaced, site, content)
            case ir.Match():
                for clause in expr.clauses:
                    yield partial(_clause_taken, view, site, clause)
        if not isinstance(expr, ir.Block):
            for part in site.children:
                if isinstance(part.expr, ir.Block) and part.scope is site.scope and site.parent:
                    yield partial(_floated, view, part)


def _call_unfolded(view: View, site: Site) -> Program:
    call = site.expr
    assert isinstance(call, ir.Call)
    callee = view.module.functions[call.callee.name] if isinstance(call.callee, ir.Global) else call.callee
    if isinstance(callee, ir.ConstructorRef):
        return view.replaced(site, ir.Construct(callee.constructor, call.args, callee.type_args))
    assert isinstance(callee, ir.Function)
    names: dict[object, object] = dict(zip(callee.type_params, call.type_args, strict=True))
    names.update(match_dims(callee.dim_params, callee.type.params, list(map(ir.type_of, call.args))).items())
    copy = ir.fresh_copy(replace(callee, type_params=(), dim_params=()), types=names)
    assert isinstance(copy, ir.Function)
    return view.replaced(site, _bound(list(zip(copy.params, call.args, strict=True)), copy.body))


def _bound(pairs: list[tuple[ir.Var, ir.Expr]], body: ir.Expr) -> ir.Expr:
    leaves = {var: value for var, value in pairs if not ir.children(value)}
    return ir.block([ir.Binding(*pair) for pair in pairs if pair[0] not in leaves], substituted(body, leaves))


def _clause_taken(view: View, site: Site, clause: ir.Clause) -> Program:
    assert isinstance(site.expr, ir.Match)

    def paired(pattern: ir.Pattern, subject: ir.Expr) -> list[tuple[ir.Var, ir.Expr]]:
        parts: tuple[ir.Expr, ...]
        if isinstance(pattern, ir.Var):
            return [(pattern, subject)]
        if isinstance(pattern, ir.Wildcard) or not pattern_vars(pattern):
            return [(ir.Var("v", ir.type_of(subject)), subject)]
        if isinstance(pattern, ir.ConstructorPattern):
            if not isinstance(subject, ir.Construct) or subject.constructor.name != pattern.constructor.name:
                raise Unfit
            parts = subject.args
        elif isinstance(subject, ir.Tuple):
            parts = subject.fields
        else:
            parts = tuple([ir.Projection(ir.fresh_copy(subject), i) for i in range(len(pattern.fields))])
        return [pair for each in zip(pattern.fields, parts, strict=True) for pair in paired(*each)]

    return view.replaced(site, _bound(paired(clause.pattern, site.expr.subject), clause.body))


def _floated(view: View, site: Site) -> Program:
    """Moves a block's bindings up into the nearest enclosing block that sees the same variables."""
    assert isinstance(site.expr, ir.Block)
    top = site
    while top.parent and top.parent.parent and not isinstance(top.parent.expr, ir.Block):
        if top.parent.scope is not site.scope or isinstance(top.parent.expr, ir.Function):
            break
        top = top.parent
    inner = site.expr

    def emptied(expr: ir.Expr) -> ir.Expr:
        return inner.result if expr is inner else ir.map_children(expr, emptied)

    floated = ir.block(inner.bindings, emptied(top.expr))
    if top.parent and isinstance(top.parent.expr, ir.Block) and top.index < len(top.parent.expr.bindings):
        binding = replace(top.parent.expr.bindings[top.index], value=emptied(top.expr))
        return _spliced(view, top.parent, top.index, [*inner.bindings, binding])
    return view.replaced(top, floated)


def inline_globals(view: View) -> Iterator[Edit]:
    """Turns a function that only one other uses into a local one, and makes any function `@main`."""
    for name in view.module.functions:
        users = list(dict.fromkeys(use.owner for use in view.uses.get(name, ()) if use.owner != name))
        if name != "main" and len(users) == 1:
            yield partial(_localised, view, name, users[0])
        if name != "main":
            yield partial(promoted, view, name)


def _renamed_global(expr: ir.Expr, name: str, to: ir.Expr) -> ir.Expr:
    def visit(inner: ir.Expr) -> ir.Expr:
        return to if isinstance(inner, ir.Global) and inner.name == name else ir.map_children(inner, visit)

    return visit(expr)


def _localised(view: View, name: str, user: str) -> Program:
    functions = dict(view.module.functions)
    moved, host = functions.pop(name), functions[user]
    var = ir.Var(name, moved.type)
    local = replace(moved, private=False, attrs=ir.NO_ATTRS)
    body = _renamed_global(ir.block([ir.Binding(var, local)], host.body), name, var)
    return view.program.with_module(functions={**functions, user: replace(host, body=body)})


def promoted(view: View, name: str) -> Program:
    """Makes the function `@main`. A recursive one cannot be isolated by its body alone."""
    functions = dict(view.module.functions)
    main = functions["main"] = replace(functions.pop(name), private=False, attrs=ir.NO_ATTRS)
    entry = ir.Global("main", main.type)
    renamed = {key: replace(f, body=_renamed_global(f.body, name, entry)) for key, f in functions.items()}
    values = [view.value_of(param) for param in main.params]
    args = None if view.program.args is None else tuple([() if value is None else value for value in values])
    return Program(replace(view.module, functions=renamed), args)
