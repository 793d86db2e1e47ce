"""Every mechanical mutation of the function bodies in some modules.

A mutation swaps an operator, negates a condition, changes a number or a truth value, drops a statement, or
swaps two neighbouring arguments. Annotations, patterns and error messages are left alone. So are strings,
`return`s and a name's first assignment, since to change those is mostly a certain crash, and a free kill.
"""

import ast
import copy
import hashlib
import importlib
import inspect
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from ircheck.campaign.mutants import Mutant

_PAIRS = [
    (ast.Eq, ast.NotEq),
    (ast.Lt, ast.LtE),
    (ast.Gt, ast.GtE),
    (ast.Is, ast.IsNot),
    (ast.In, ast.NotIn),
    (ast.And, ast.Or),
    (ast.Add, ast.Sub),
    (ast.Mult, ast.FloorDiv),
    (ast.BitAnd, ast.BitOr),
    (ast.LShift, ast.RShift),
]
_SWAPS = dict(_PAIRS) | {right: left for left, right in _PAIRS}
_SWAPS |= {ast.Div: ast.Mult, ast.Mod: ast.FloorDiv, ast.Pow: ast.Mult, ast.BitXor: ast.BitOr}
_NOT_SITES = {"annotation", "returns", "pattern", "msg", "exc"}
# No handler can hide this.
_EXIT = ast.parse("__import__('os')._exit(1)", mode="eval").body


@dataclass(frozen=True, slots=True, eq=False)
class Mutation:
    """`id` comes from the file, the function and the changed text, so it outlasts edits elsewhere."""

    id: str
    module: str
    source: str
    tree: ast.Module
    old: ast.AST
    new: ast.AST

    @property
    def place(self) -> str:
        return f"{self.module.replace('.', '/')}.py:{self.old.lineno}"

    @property
    def line(self) -> str:
        return self.source.splitlines()[self.old.lineno - 1].strip()

    @property
    def change(self) -> str:
        return f"{ast.unparse(self.old)}  =>  {ast.unparse(self.new)}"

    def mutant(self) -> Mutant:
        return self._replaced_by(self.new)

    def tripwire(self) -> Mutant:
        """Ends the process as soon as the site is executed."""
        if isinstance(self.old, ast.stmt):
            return self._replaced_by(ast.If(_EXIT, [self.old], []))
        return self._replaced_by(ast.BoolOp(ast.Or(), [_EXIT, self.old]))

    def control(self) -> Mutant:
        """The same code, planted in the same way."""
        return self._replaced_by(self.old)

    def _replaced_by(self, node: ast.AST) -> Mutant:
        # The memo tells `deepcopy` that `node` is the site's copy.
        text = ast.unparse(copy.deepcopy(self.tree, {id(self.old): node}))
        return Mutant(self.id, self.change, self.module, self.source, text)


def mutations_of(module: str) -> Iterator[Mutation]:
    source = inspect.getsource(importlib.import_module(module))
    tree, twins = ast.parse(source), Counter()
    for name, function in _functions(tree, module.removeprefix("ircheck.")):
        assigned = {param.arg for param in ast.walk(function.args) if isinstance(param, ast.arg)}
        for statement in function.body:
            for old, new in _sites(statement, assigned):
                before, after = ast.unparse(old), ast.unparse(new)
                if before != after:
                    twins[name, before, after] += 1
                    digest = hashlib.sha256(f"{before} {after} {twins[name, before, after]}".encode())
                    yield Mutation(f"{name}.{digest.hexdigest()[:6]}", module, source, tree, old, new)


def _functions(scope: ast.Module | ast.ClassDef, prefix: str) -> Iterator[tuple[str, ast.FunctionDef]]:
    for node in scope.body:
        if isinstance(node, ast.ClassDef):
            yield from _functions(node, f"{prefix}.{node.name}")
        elif isinstance(node, ast.FunctionDef):
            yield f"{prefix}.{node.name}", node


def _sites(node: ast.AST, assigned: set[str]) -> Iterator[tuple[ast.AST, ast.AST]]:
    """Each node in or under this one that can change, with what it becomes."""
    if _can_drop(node, assigned):
        yield node, ast.Pass()
    for variant in _variants(node):
        yield node, variant
    for condition in _conditions(node):
        yield condition, ast.UnaryOp(ast.Not(), condition)
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        assigned.add(node.id)
    for field, value in ast.iter_fields(node):
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, ast.AST) and field not in _NOT_SITES:
                yield from _sites(child, assigned)


def _can_drop(node: ast.AST, assigned: set[str]) -> bool:
    if isinstance(node, ast.Assign):
        names = [each for target in node.targets for each in ast.walk(target) if isinstance(each, ast.Name)]
        return all(each.id in assigned for each in names if isinstance(each.ctx, ast.Store))
    if isinstance(node, ast.Expr):
        return not isinstance(node.value, ast.Constant)
    return isinstance(node, ast.AugAssign | ast.Delete | ast.Break | ast.Continue | ast.Raise)


def _conditions(node: ast.AST) -> list[ast.expr]:
    match node:
        case ast.If() | ast.IfExp() | ast.While():
            return [node.test]
        case ast.comprehension():
            return node.ifs
        case ast.match_case() if node.guard:
            return [node.guard]
        case _:
            return []


def _variants(node: ast.AST) -> Iterator[ast.AST]:
    match node:
        case ast.Compare():
            for at, op in enumerate(node.ops):
                yield _with(node, ops=[*node.ops[:at], _SWAPS[type(op)](), *node.ops[at + 1 :]])
        case ast.BoolOp() | ast.BinOp() | ast.AugAssign() if type(node.op) in _SWAPS:
            yield _with(node, op=_SWAPS[type(node.op)]())
        case ast.Constant(value=bool()):
            yield ast.Constant(not node.value)
        case ast.Constant(value=int() | float()):
            yield ast.Constant(node.value + 1)
        case ast.Call():
            for at, (left, right) in enumerate(pairwise(node.args)):
                yield _with(node, args=[*node.args[:at], right, left, *node.args[at + 2 :]])


def _with(node: ast.AST, **fields: object) -> ast.AST:
    return type(node)(**dict(ast.iter_fields(node)) | fields)
