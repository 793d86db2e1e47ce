"""Turns a Relax module into a checked one of ours with the same meaning.

Types are worked out from the values, since Relax's may say less. What Relax declares is then held against
them: a wrong size traps when the run meets it, and a wrong rank or dtype is a Fault.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import tvm
from tvm import relax

from ircheck.inference import check, settle_claims
from ircheck.inference.casts import castable
from ircheck.ir import nodes as n
from ircheck.ir.attrs import Attrs
from ircheck.ir.dtypes import NUMPY_DTYPE
from ircheck.ir.errors import CheckError
from ircheck.ir.stack import tree_work
from ircheck.ir.typeof import type_of
from ircheck.ir.types import CONDITION, FuncType, TupleType, Type
from ircheck.targets.interface import Unsupported
from ircheck.targets.kit.importing.calls import apply, closure
from ircheck.targets.kit.importing.expressions import as_dtype, op, vector_of
from ircheck.targets.kit.importing.types import convert, either, misfit, without_sizes
from ircheck.targets.kit.interfaces import Fault
from ircheck.targets.relax.export import DEBUG_FUNCTION
from ircheck.targets.relax.importer.operators import CONVERTERS
from ircheck.targets.relax.importer.scope import Scope
from ircheck.targets.relax.importer.site import Site
from ircheck.targets.relax.importer.types import OpenType, is_open, read_dtype, read_type

# A function with an open signature is imported once for each kind of arguments.
_MOST_VERSIONS = 16
# The attribute in which `@main` keeps the name that it has in Relax.
_ENTRY = "relax_name"
_NATIVE = "a call of TIR or of an external function"


@tree_work()
def from_relax(mod: Any, entry: str = "main", args: Sequence[Type] = ()) -> n.Module:
    """`entry` becomes `@main`, and what it cannot reach is left out. `args` fill its open types.

    Raises Unsupported or Fault. Its `trail` holds the Relax objects around the place, innermost first.
    """
    try:
        module = settle_claims(runnable(mod, entry, args))
        check(module)
    except CheckError as error:
        raise Fault("ill-formed", "a type is impossible", str(error)) from None
    return module


@tree_work()
def runnable(mod: Any, entry: str = "main", args: Sequence[Type] = ()) -> n.Module:
    """Enough for the interpreter, in less time: its claims of purity and dataflow may be false."""
    found = [var for var in mod.get_global_vars() if var.name_hint == entry]
    if not found:
        raise entry_gone(entry)
    importer = _Importer(mod, entry)
    importer.global_(found[0], args)
    return n.Module(importer.functions)


def named_entry(module: n.Module, entry: str) -> n.Module:
    """Marks a module as a user's own, which is run from their function of this name."""
    main = replace(module.main, attrs=Attrs({**module.main.attrs, _ENTRY: entry}))
    return n.Module({**module.functions, "main": main})


def is_users_own(source: n.Module) -> bool:
    return _ENTRY in source.main.attrs


def entry_gone(entry: str) -> Fault:
    return Fault("ill-formed", "the entry function is gone", f"the module has no function {entry}")


def entry_in(mod: Any, source: n.Module) -> str:
    """The function of `mod` that stands for the source's `@main`. An export calls it main."""
    name = str(source.main.attrs.get(_ENTRY, "main"))
    return name if name in mod or "main" not in mod else "main"


def _note(error: Exception, place: Any) -> None:
    vars(error).setdefault("trail", []).append(place)


class _Importer:
    def __init__(self, mod: Any, entry: str) -> None:
        self.mod = mod
        self.entry = entry
        self.functions: dict[str, n.Function] = {}
        self.names = {"main"}
        # None while a function whose result type is still unknown is being imported.
        self.versions: dict[str, dict[tuple[Type | None, ...], n.Global | None]] = {}

    def global_(self, var: Any, last_args: Sequence[Type]) -> n.Global:
        """`last_args` are the types of as many of the last arguments as are known."""
        function = self.mod[var]
        if not isinstance(function, relax.Function):
            raise Unsupported(_NATIVE)
        params = list(function.params)
        known = [*[None] * (len(params) - len(last_args)), *last_args][: len(params)]
        fill = tuple([_filling(param.ty, actual) for param, actual in zip(params, known, strict=True)])
        versions = self.versions.setdefault(var.name_hint, {})
        if fill not in versions:
            if len(versions) == _MOST_VERSIONS:
                raise OpenType
            name = "main" if var.name_hint == self.entry and not versions else self.new_name(var.name_hint)
            versions[fill] = None

            def announce(signature: FuncType) -> None:
                versions[fill] = n.Global(name, signature)

            made = self.function(Scope(), function, fill, announce)
            is_private = name != "main" and "global_symbol" not in function.attrs
            self.functions[name] = replace(made, private=is_private)
            announce(made.type)
        if (found := versions[fill]) is None:
            raise OpenType
        return replace(found)

    def new_name(self, name: str) -> str:
        while name in self.names:
            name += "_"
        self.names.add(name)
        return name

    def function(
        self, outer: Scope, function: Any, fill: Sequence[Type | None], announce: Callable[[FuncType], None]
    ) -> n.Function:
        """`announce` gets the signature before the body is read, if it is known by then."""
        scope, theirs = outer.inner(), list(function.params)
        declared = [param.ty for param in theirs]
        try:
            dims = scope.name_dims(declared, theirs)
            types = [read_type(each, scope.dims, actual) for each, actual in zip(declared, fill, strict=True)]
            params = tuple([n.Var(param.name, type_) for param, type_ in zip(theirs, types, strict=True)])
            scope.values.update(zip(theirs, params, strict=True))
            scope.match_sizes(declared, params)
            result = None if is_open(function.ret_ty) else read_type(function.ret_ty, scope.dims)
            if result is not None:
                announce(FuncType(tuple(types), result, (), dims))
            signature_dims = dict(scope.dims)
            body = self.block(scope, function.body)
            body = convert(body, result or read_type(function.ret_ty, signature_dims, type_of(body)))
        except (Unsupported, Fault) as error:
            _note(error, function)
            raise
        return n.Function(params, body, type_of(body), (), dims, function.is_pure, attrs=_attrs(function))

    def block(self, scope: Scope, expr: Any) -> n.Expr:
        while isinstance(expr, relax.SeqExpr):
            for block in expr.blocks:
                in_dataflow = isinstance(block, relax.DataflowBlock)
                scope.flow = n.Flow.LOCAL if in_dataflow else n.Flow.PLAIN
                for binding in block.bindings[:]:
                    try:
                        self.binding(scope, binding)
                    except (Unsupported, Fault) as error:
                        _note(error, binding)
                        raise
            scope.flow, expr = n.Flow.PLAIN, expr.body
        return scope.close(self.value(scope, expr))

    def binding(self, scope: Scope, binding: Any) -> None:
        var, given = binding.var, binding.value
        flow = n.Flow.OUTPUT if scope.flow is n.Flow.LOCAL and type(var) is tvm.ir.Var else scope.flow
        if isinstance(binding, relax.MatchCast):
            return self.match_cast(scope, binding, flow)
        if isinstance(given, relax.Function) and any(is_open(each.ty) for each in given.params):
            # Each call has its own version, which `callee` makes.
            scope.definitions[var] = given
            return None
        if isinstance(given, relax.Function):

            def announce(signature: FuncType) -> None:
                scope.values[var] = n.Var(var.name, signature)

            scope.values.pop(var, None)
            function = self.function(scope, given, [None] * len(given.params), announce)
            if var not in scope.values:
                announce(function.type)
            return scope.bindings.append(n.Binding(scope.values[var], function, flow))
        value = self.expr(scope, given)
        value = convert(value, read_type(var.ty, scope.dims, type_of(value)))
        scope.values[var] = scope.bind(value, var.name, flow)
        scope.definitions[var] = given
        return None

    def match_cast(self, scope: Scope, binding: Any, flow: n.Flow) -> None:
        value, declared = self.value(scope, binding.value), binding.ty
        names = scope.name_dims([declared])
        try:
            wanted = read_type(declared, scope.dims, type_of(value))
        except Fault:
            raise Unsupported("a match_cast to another rank or dtype") from None
        if names:
            fits = castable(type_of(value), wanted, {})
            value = n.Cast(value if fits else convert(value, without_sizes(wanted)), wanted, names)
        scope.values[binding.var] = scope.bind(convert(value, wanted), binding.var.name, flow)
        scope.match_sizes([declared], [scope.values[binding.var]])

    def value(self, scope: Scope, expr: Any) -> n.Expr:
        """As `expr`, but a function that names sizes takes any, since a value cannot be generic."""
        made = self.expr(scope, expr)
        if isinstance(made, n.Var | n.Global | n.Function):
            type_ = made.type
            if isinstance(type_, FuncType) and type_.generic:
                return closure(made, ())
        return made

    def expr(self, scope: Scope, expr: Any) -> n.Expr:
        if isinstance(expr, tvm.ir.Var):
            if (found := scope.values.get(expr)) is not None:
                return found
            if not tvm.ir.is_prim_expr(expr):
                # Only a local function that calls itself is missing from a well-formed module's table.
                raise OpenType
        elif isinstance(expr, tvm.ir.Call):
            return self.call(scope, expr)
        match expr:
            case tvm.ir.GenericConst() if isinstance(expr.value, tvm.runtime.Tensor):
                return n.Constant(expr.value.numpy().view(NUMPY_DTYPE[read_dtype(expr.value.dtype)]))
            case tvm.ir.Tuple():
                return n.Tuple(tuple([self.value(scope, field) for field in expr.fields]))
            case tvm.ir.TupleGetItem():
                whole = self.value(scope, expr.tuple_value)
                type_ = type_of(whole)
                if not isinstance(type_, TupleType) or expr.index >= len(type_.fields):
                    raise misfit(type_, expr.tuple_value.ty)
                return n.Projection(whole, expr.index)
            case relax.If():
                return self.branch(scope, expr)
            case tvm.ir.GlobalVar():
                return self.global_(expr, ())
            case relax.ShapeExpr():
                return vector_of([scope.scalar(size) for size in expr.values])
            case relax.Function():
                return self.function(scope, expr, [None] * len(expr.params), lambda _: None)
            case relax.SeqExpr():
                return self.block(scope.inner(), expr)
            case tvm.ir.StringImm():
                return n.Tuple(())
            case _ if tvm.ir.is_prim_expr(expr):
                return scope.scalar(expr)
        raise Unsupported(f"the expression {type(expr).__name__}")

    def branch(self, scope: Scope, expr: Any) -> n.Expr:
        condition = as_dtype(self.value(scope, expr.cond), "bool")
        if type_of(condition) != CONDITION:
            condition = op("reshape", condition, newshape=())
        then = self.block(scope.inner(), expr.true_branch)
        otherwise = self.block(scope.inner(), expr.false_branch)
        type_ = either(type_of(then), type_of(otherwise))
        return n.If(condition, convert(then, type_), convert(otherwise, type_))

    def call(self, scope: Scope, call: Any) -> n.Expr:
        callee, args = call.op, call.args[:]
        if not isinstance(callee, tvm.ir.Op):
            values = [self.value(scope, arg) for arg in args]
            if isinstance(callee, relax.ExternFunc) and callee.global_symbol == DEBUG_FUNCTION:
                return op("debug", *values)
            return apply(scope, self.callee(scope, callee, values), values)
        name = callee.name.removeprefix("relax.")
        site = Site(scope, args, call, lambda arg: self.value(scope, arg))
        if name in CONVERTERS:
            return CONVERTERS[name](site)
        if name == "make_closure":
            captured = site.fields(1)
            return closure(self.callee(scope, args[0], captured), captured)
        if name in ("invoke_closure", "invoke_pure_closure"):
            return apply(scope, self.expr(scope, args[0]), site.fields(1))
        if tvm.ir.is_prim_expr(call) and not callee.name.startswith("relax."):
            return scope.scalar(call)
        raise Unsupported(_NATIVE if name.startswith("call_") else f"the operator {name}")

    def callee(self, scope: Scope, expr: Any, last_args: Sequence[n.Expr]) -> n.Expr:
        if isinstance(expr, tvm.ir.GlobalVar):
            return self.global_(expr, [type_of(arg) for arg in last_args])
        if isinstance(expr, relax.ExternFunc):
            raise Unsupported(_NATIVE)
        if isinstance(function := scope.definitions.get(expr), relax.Function):
            pairs = zip(function.params, last_args, strict=False)
            fill = [_filling(param.ty, type_of(arg)) for param, arg in pairs]
            # Without its definition, a call of itself is declined.
            del scope.definitions[expr]
            made = self.function(scope, function, fill, lambda _: None)
            scope.definitions[expr] = function
            return scope.bind(made, expr.name)
        return self.expr(scope, expr)


def _filling(declared: Any, actual: Type | None) -> Type | None:
    """What an argument tells of a parameter whose type is open."""
    return without_sizes(actual) if actual is not None and is_open(declared) else None


def _attrs(function: Any) -> Attrs:
    theirs, kept = function.attrs, dict[str, Any]()
    if theirs.get("Primitive"):
        kept["Primitive"] = 1
    if "num_input" in theirs and 0 <= int(theirs["num_input"]) <= len(function.params):
        kept["num_input"] = int(theirs["num_input"])
    return Attrs(kept)
