"""What the steps know of the current program: each expression's place, scope and value in the run."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeAlias

from ircheck import ir
from ircheck.campaign.reducer.program import Program
from ircheck.interpreter import interpret
from ircheck.ir.runs import Budget, Exhausted
from ircheck.ir.traverse import pattern_vars

# A step lists edits, and only those that are tried get built. An edit may raise `Unfit`.
Edit: TypeAlias = Callable[[], Program]
Step: TypeAlias = Callable[["View"], Iterator[Edit]]

_MOST_STEPS, _FEW_STEPS, _MEMORY = 20_000, 200, 1 << 26


@dataclass(frozen=True, slots=True, eq=False)
class Scope:
    """A variable, with the binding if a `let` gave it, and then those from further out."""

    var: ir.Var
    binding: ir.Binding | None
    outer: Scope | None


@dataclass(slots=True, eq=False, repr=False)
class Site:
    """One place in the program. An expression alone is none: all uses of a variable are one object."""

    expr: ir.Expr
    owner: str
    parent: Site | None
    index: int
    scope: Scope | None
    children: list[Site] = field(default_factory=list)
    nodes: int = 1

    def visible(self, until: Scope | None = None) -> Iterator[Scope]:
        """The scope, from the inside out."""
        scope = self.scope
        while scope is not None and scope is not until:
            yield scope
            scope = scope.outer

    def descendants(self) -> Iterator[Site]:
        """Nearest first."""
        level = self.children
        while level:
            yield from level
            level = [child for site in level for child in site.children]


class View:
    def __init__(self, program: Program, before: View | None = None) -> None:
        self.program = program
        self.module = program.module
        # An edit may make a loop endless, so a run gets little more than it took `before` the edit.
        self._steps: int = before._steps if before else _MOST_STEPS

    @cached_property
    def sites(self) -> list[Site]:
        """Parents first, and `@main` before the other functions."""
        found: list[Site] = []

        def visit(site: Site) -> None:
            found.append(site)
            for index, (child, scope) in enumerate(_scoped_children(site.expr, site.scope)):
                site.children.append(inner := Site(child, site.owner, site, index, scope))
                visit(inner)
                site.nodes += inner.nodes

        for name in sorted(self.module.functions, key=lambda name: name != "main"):
            visit(Site(self.module.functions[name], name, None, 0, None))
        return found

    @cached_property
    def uses(self) -> dict[ir.Var | str, list[Site]]:
        """The uses of each variable, and of each global by name."""
        uses: dict[ir.Var | str, list[Site]] = {}
        for site in self.sites:
            if isinstance(site.expr, ir.Var | ir.Global):
                uses.setdefault(site.expr if isinstance(site.expr, ir.Var) else site.expr.name, []).append(
                    site
                )
        return uses

    def value_of(self, subject: Site | ir.Var) -> ir.Value | None:
        """The first value that it had in the run, or None if it never ran."""
        if isinstance(subject, ir.Var):
            seen = (self._values.get(use) for use in self.uses.get(subject, ()))
            return next((value for value in seen if value is not None), None)
        return self._values.get(subject)

    def replaced(self, site: Site, expr: ir.Expr) -> Program:
        while site.parent is not None:
            expr = _with_child(site.parent.expr, site.index, expr)
            site = site.parent
        assert isinstance(expr, ir.Function)
        return self.program.with_function(site.owner, expr)

    @cached_property
    def _values(self) -> dict[Site, ir.Value]:
        """Runs a copy in which each expression passes through `debug` with the number of its site."""
        if self.program.args is None:
            return {}
        tagged: dict[int, Site] = {}

        def instrumented(site: Site) -> ir.Expr:
            inner = iter(site.children)
            expr = ir.map_children(site.expr, lambda _: instrumented(next(inner)))
            if isinstance(expr, ir.Cast) and expr.binds:
                return expr
            type_ = ir.type_of(site.expr)
            if isinstance(type_, ir.FuncType):
                return expr
            tag = ir.Constant(ir.array(len(tagged), "int32"))
            tagged[id(tag.value)] = site
            pair = ir.TupleType((ir.type_of(tag), type_))
            return ir.Projection(ir.OpCall("debug", (ir.Tuple((tag, expr)),), ir.NO_ATTRS, pair), 1)

        functions = {site.owner: instrumented(site) for site in self.sites if site.parent is None}
        module = replace(self.module, functions=functions)  # type: ignore[arg-type]
        try:
            run = interpret(module, self.program.args, Budget(steps=self._steps, memory=_MEMORY))
        except Exception:  # A crash of the interpreter may be the very failure that is being reduced.
            return {}
        enough = self._steps // 4 if isinstance(run.outcome, Exhausted) else 4 * (run.steps or 0)
        self._steps = min(max(enough, _FEW_STEPS), _MOST_STEPS)
        pairs = [pair for pair in run.debug if isinstance(pair, tuple) and pair and id(pair[0]) in tagged]
        return {tagged[id(tag)]: value for tag, value in reversed(pairs)}


def _scoped_children(expr: ir.Expr, scope: Scope | None) -> Iterator[tuple[ir.Expr, Scope | None]]:
    def within(variables: list[ir.Var]) -> Scope | None:
        inner = scope
        for var in variables:
            inner = Scope(var, None, inner)
        return inner

    match expr:
        case ir.Block():
            for binding in expr.bindings:
                after = Scope(binding.var, binding, scope)
                yield binding.value, after if isinstance(binding.value, ir.Function) else scope
                scope = after
            yield expr.result, scope
        case ir.Function():
            yield expr.body, within(list(expr.params))
        case ir.Match():
            yield expr.subject, scope
            for clause in expr.clauses:
                yield clause.body, within(pattern_vars(clause.pattern))
        case _:
            yield from zip(ir.children(expr), itertools.repeat(scope))


def _with_child(parent: ir.Expr, index: int, child: ir.Expr) -> ir.Expr:
    positions = itertools.count()
    return ir.map_children(parent, lambda old: child if next(positions) == index else old)
