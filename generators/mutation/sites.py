"""The places in a module where an edit can go, and the module with one of them changed."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ircheck.ir import nodes as n
from ircheck.ir.dtypes import INTEGERS
from ircheck.ir.runs import external_name
from ircheck.ir.traverse import children, map_children
from ircheck.ir.typeof import type_of
from ircheck.ir.types import FuncType, TensorType

_TAKE_ANY_INTEGER = ("add", "subtract", "multiply", "maximum", "minimum", "where")


@dataclass(slots=True, eq=False)
class Site:
    """One occurrence of an expression in the global `function`: child number `position` of its parent."""

    expr: n.Expr
    function: str
    parent: Site | None = None
    position: int = 0

    def ancestry(self) -> Iterator[tuple[n.Expr, int]]:
        """Each enclosing expression, innermost first, and which of its children leads here."""
        site = self
        while site.parent:
            yield site.parent.expr, site.position
            site = site.parent


def list_sites(module: n.Module, names: Sequence[str]) -> list[Site]:
    """Parents come first. A back end may run its function in place of the body, so that body has none."""
    sites = [Site(module.functions[name], name) for name in names]
    for site in sites:
        expr = site.expr
        if type(expr) is not n.Var and (type(expr) is not n.Function or not _is_external(site)):
            sites += [Site(child, site.function, site, at) for at, child in enumerate(children(expr))]
    return sites[len(names) :]


def _is_external(site: Site) -> bool:
    assert isinstance(site.expr, n.Function)
    return external_name(site.expr) is not None and not (site.parent is None and site.function == "main")


def is_fixed(site: Site) -> bool:
    """Whether other code leans on the form of this expression, and not only on its type."""
    if isinstance(site.expr, n.Cast) and site.expr.binds:
        return True
    assert site.parent
    # Recursion and purity go by what a function's name is bound to.
    return isinstance(site.parent.expr, n.Block) and isinstance(type_of(site.expr), FuncType)


def steers(site: Site) -> bool:
    """Whether it may feed a loop's counter or test, an index, a size or a divisor.

    Most changes to those make every run trap or never end.
    """
    expr = site.expr
    for parent, position in site.ancestry():
        if isinstance(parent, n.If) and position == 0:
            return site.function != "main" or sum(type(each) is n.Function for each, _ in site.ancestry()) > 1
        if not isinstance(parent, n.OpCall | n.Call | n.Cast):
            return False
        type_ = type_of(expr)
        counts = isinstance(type_, TensorType) and type_.dtype in INTEGERS
        if counts and isinstance(parent, n.Call):
            return True
        if counts and isinstance(parent, n.OpCall) and position and parent.op not in _TAKE_ANY_INTEGER:
            return True
        expr = parent
    return False


def replaced(module: n.Module, site: Site, new: n.Expr) -> n.Module:
    for parent, position in site.ancestry():
        new = with_child(parent, position, new)
    assert isinstance(new, n.Function)
    return replace(module, functions={**module.functions, site.function: new})


def with_child(parent: n.Expr, position: int, child: n.Expr) -> n.Expr:
    if isinstance(parent, n.Block) and position < len(parent.bindings) and isinstance(child, n.Block):
        old = parent.bindings[position]
        if not isinstance(old.value, n.Block):
            # New statements stand among the user's own, where a pass looks for its patterns.
            added = [b if old.flow is n.Flow.PLAIN else replace(b, flow=n.Flow.LOCAL) for b in child.bindings]
            before, after = parent.bindings[:position], parent.bindings[position + 1 :]
            return n.Block((*before, *added, replace(old, value=child.result), *after), parent.result)
    positions = itertools.count()
    return map_children(parent, lambda each: child if next(positions) == position else each)
