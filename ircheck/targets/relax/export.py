"""Our modules as Relax modules."""

import re
from collections.abc import Sequence
from typing import Any

import tvm
from tvm import relax

from ircheck.ir import nodes as n
from ircheck.ir.attrs import Attrs
from ircheck.ir.dims import ANY, Dim, DimVar, terms_of
from ircheck.ir.dtypes import dtype_of
from ircheck.ir.stack import deep_stack
from ircheck.ir.traverse import walk
from ircheck.ir.typeof import type_of
from ircheck.ir.types import FuncType, TensorType, TupleType, Type, free_names, substitute
from ircheck.ops import OPERATORS
from ircheck.ops.shapes import OperatorError, ShapeChecks
from ircheck.targets.activations import read_activation
from ircheck.targets.interface import Unsupported
from ircheck.targets.kit.spelling import constant_in
from ircheck.targets.matmul import read_matmul
from ircheck.targets.relax.spellings import SPELLINGS
from ircheck.targets.relax.spellings.detours import DETOURS
from ircheck.targets.relax.writer import Expr, Size, Writer

# A `debug` call is an impure call of the packed function with this name.
DEBUG_FUNCTION = "ircheck.debug"


@deep_stack()
def to_relax(module: n.Module) -> Any:
    """An `IRModule` with the same meaning. Raises Unsupported for what Relax cannot say."""
    return _Exporter(module).export()


def _is_debug(expr: n.Expr) -> bool:
    return isinstance(expr, n.OpCall) and expr.op == "debug"


def _forgetting(result: Type, kept: Sequence[DimVar]) -> Type:
    """The result type of a Relax function names only the sizes that its own parameters bind."""
    return substitute(
        result, {name: ANY for name in free_names(result) if name not in kept and isinstance(name, DimVar)}
    )


def _identifier(name: str) -> str:
    """TVMScript prints a name as it is."""
    return (
        name
        if re.fullmatch(r"[a-z]\w*\d", name, re.ASCII)
        else re.sub(r"\W", "_", f"v_{name}", flags=re.ASCII)
    )


class _Exporter:
    def __init__(self, module: n.Module) -> None:
        self._module = module
        self._write = Writer(relax.BlockBuilder())
        self._vars: dict[n.Var, Expr] = {}
        self._dims: dict[DimVar, Size] = {}
        self._globals: dict[str, Expr] = {}
        # Variables whose shape a `match_cast` in scope has spelled out.
        self._sized: dict[n.Var, Expr] = {}
        self._has_effects = any(_is_debug(e) for each in module.functions.values() for e in walk(each))

    def export(self) -> Any:
        declared = {}
        for name, function in self._module.functions.items():
            self._write.symbols = []
            params, result = self._signature(function, name_all=name == "main")
            # The builder would take two functions with one signature and no attribute for the same.
            empty = relax.Function.create_empty(params, result, self._is_pure(function)).with_attr(
                "name", name
            )
            self._globals[name] = self._write.builder.add_func(
                empty, name if name == "main" else _identifier(name)
            )
            attrs = {key: function.attrs[key] for key in ("num_input",) if key in function.attrs}
            if name == "main" or "global_symbol" in function.attrs:
                attrs["global_symbol"] = self._globals[name].name_hint
            declared[name] = params, result, tvm.ir.make_node("ir.DictAttrs", **attrs), self._write.symbols
        functions = {}
        for name, (params, result, attrs, self._write.symbols) in declared.items():
            functions[self._globals[name]] = self._function(
                self._module.functions[name], params, result, attrs
            )
        return tvm.IRModule(functions)

    def _is_pure(self, function: n.Function) -> bool:
        if function.pure or not self._has_effects:
            return True
        return not any(isinstance(each, n.Call) or _is_debug(each) for each in walk(function.body))

    def _size(self, dim: Dim) -> Size:
        if isinstance(dim, int):
            return tvm.tirx.IntImm("int64", dim)
        total = None
        for factors, scale in terms_of(dim):
            term = None if scale == 1 and factors else tvm.tirx.IntImm("int64", scale)
            for factor in factors:
                assert isinstance(factor, DimVar)
                term = self._dims[factor] if term is None else self._dims[factor] * term
            total = term if total is None else total + term
        return total

    def _type(self, type_: Type, name_all: bool = False) -> Any:
        """A `?` gets a new symbol with `name_all`. Otherwise it leaves its tensor only a rank."""
        match type_:
            case TensorType(shape, dtype):
                if ANY in shape and not name_all:
                    return relax.TensorType(dtype=dtype, ndim=len(shape))
                return relax.TensorType(
                    [self._write.symbol() if d == ANY else self._size(d) for d in shape], dtype
                )
            case TupleType(fields):
                return relax.TupleType([self._type(each, name_all) for each in fields])
            case FuncType(params, result) if not type_.generic:
                return relax.FuncType(
                    list(map(self._type, params)), self._type(_forgetting(result, ())), not self._has_effects
                )
        raise Unsupported("Relax has no references, data types or type parameters")

    def _signature(self, function: n.Function, name_all: bool = False) -> tuple[list[Expr], Any]:
        if function.type_params:
            raise Unsupported("Relax has no references, data types or type parameters")
        self._bind_dims(function.dim_params)
        params = []
        for param in function.params:
            # Only a full shape binds a name.
            type_ = self._type(param.type, name_all or bool(function.dim_params))
            params.append(relax.Var(_identifier(param.name), type_))
        self._vars.update(zip(function.params, params, strict=True))
        return params, self._type(_forgetting(function.result_type, function.dim_params))

    def _bind_dims(self, names: Sequence[DimVar]) -> None:
        self._dims.update({name: self._write.symbol(_identifier(name.name)) for name in names})

    def _function(self, function: n.Function, params: list[Expr], result: Any, attrs: Any = None) -> Expr:
        body = self._write.typed(self._body(function.body, result))
        return relax.Function(params, body, result, self._is_pure(function), attrs)

    def _body(self, expr: n.Expr, promised: Any = None) -> Expr:
        outer = self._sized
        self._sized = {var: each for var, each in outer.items() if not isinstance(each, relax.DataflowVar)}
        with self._write.scope() as blocks:
            result = self._value(expr)
            if promised is not None and result.ty != promised:
                # Otherwise Relax would sharpen the function's type, which its callers have already used.
                result = self._write.match_cast(result, promised)
        self._sized = outer
        return relax.SeqExpr(blocks, result)

    def _closure(self, function: n.Function, var: n.Var | None) -> Expr:
        write, outer = self._write, self._write.symbols
        write.symbols = list(outer)
        params, result = self._signature(function)
        type_ = relax.FuncType([each.ty for each in params], result, self._is_pure(function))
        local = write.in_dataflow and var is None
        made = (relax.DataflowVar if local else relax.Var)(_identifier(var.name) if var else "fn", type_)
        if var:
            self._vars[var] = made
        value = self._function(function, params, result)
        write.symbols = outer
        write.add(relax.VarBinding(made, value))
        return made

    def _block(self, block: n.Block) -> Expr:
        write, inside = self._write, self._write.in_dataflow
        for binding in block.bindings:
            self._set_dataflow(inside or binding.flow is not n.Flow.PLAIN)
            var, value = binding.var, binding.value
            if isinstance(value, n.Function):
                self._closure(value, var)
            else:
                made = self._value(value)
                fresh = all(made is not each for each in self._sized.values())
                self._vars[var] = write.name(made, _identifier(var.name), binding.flow is n.Flow.LOCAL, fresh)
        self._set_dataflow(inside)
        return self._value(block.result)

    def _set_dataflow(self, inside: bool) -> None:
        if self._write.in_dataflow and not inside:
            self._sized = {
                v: each for v, each in self._sized.items() if not isinstance(each, relax.DataflowVar)
            }
        self._write.in_dataflow = inside

    def _value(self, expr: n.Expr) -> Expr:
        """A variable, a constant, or a tuple of them."""
        write = self._write
        match expr:
            case n.Var():
                return self._vars[expr]
            case n.OpCall():
                return self._operator(expr)
            case n.Constant(value):
                return write.constant(value, dtype_of(value))
            case n.Global(name):
                return self._globals[name]
            case n.Tuple(fields):
                return write.group(*map(self._value, fields))
            case n.Projection(value, index):
                return write.field(self._value(value), index)
            case n.Block():
                return self._block(expr)
            case n.Function():
                return self._closure(expr, None)
            case n.Call(callee, args):
                values = list(map(self._value, args))
                return self._known(write.bind(relax.Call(self._value(callee), values)), expr)
            case n.If(condition, then, otherwise):
                branch = relax.If(self._value(condition), self._body(then), self._body(otherwise))
                return self._known(write.bind(write.typed(branch), typed=True), expr)
            case n.Cast(value, type_, binds):
                given = self._value(value)
                self._bind_dims(binds)
                return write.match_cast(given, self._type(type_, name_all=True))
        raise Unsupported("Relax has no references, data types or type parameters")

    def _known(self, value: Expr, expr: n.Expr) -> Expr:
        """Where Relax's inference gives up on a function's type, ours stands in."""
        return self._write.match_cast(value, self._type(type_of(expr))) if _is_vague(value.ty) else value

    def _operand(self, value: Expr, type_: Type) -> Expr:
        """Operators compile only on tensors whose every size is spelled out."""
        if isinstance(value.ty.shape, relax.ShapeExpr):
            return value
        return self._write.match_cast(value, self._type(type_, name_all=True))

    def _operands(self, expr: n.Expr) -> list[Expr]:
        if isinstance(expr, n.Tuple):
            return [operand for field in expr.fields for operand in self._operands(field)]
        if isinstance(expr, n.Var) and expr in self._sized:
            return [self._sized[expr]]
        value, type_ = self._value(expr), type_of(expr)
        if isinstance(type_, TupleType):
            return [self._operand(self._write.field(value, i), each) for i, each in enumerate(type_.fields)]
        operand = self._operand(value, type_)
        if isinstance(expr, n.Var) and operand is not value:
            self._sized[expr] = operand
        return [operand]

    def _operator(self, call: n.OpCall) -> Expr:
        if OPERATORS[call.op].transparent:
            value = self._value(call.args[0])
            if _is_debug(call):
                self._write.bind(
                    relax.Call(relax.ExternFunc(DEBUG_FUNCTION), [value], ty_args=[relax.AnyType()])
                )
            return value
        spelling = (SPELLINGS if SPELLINGS.can_say(call) else DETOURS).of(call, "Relax")
        if activation := read_activation(call):
            return self._write(activation, *self._operands(call.args[0]))
        if product := read_matmul(call):
            x, y = [operand for arg in product[:2] for operand in self._operands(arg)]
            # One of the two has no batch, so only the summed axis has to agree.
            inner = [None, None, "inner"][-x.ty.ndim :], [None, "inner", None][y.ty.ndim < 3 :][: y.ty.ndim]
            x, y = self._write.agreed((x, inner[0]), (y, inner[1]))
            return self._write("matmul", x, y, product[2])
        operands = [operand for arg in call.args for operand in self._operands(arg)]
        try:
            return spelling.write(self._write, call, *operands)
        except Exception:
            if _cannot_fit(call, [(self._write.dims(x), self._write.dtype(x)) for x in operands]):
                raise Unsupported(
                    "Relax refuses a call whose sizes cannot fit, even if it is never run"
                ) from None
            raise


def _cannot_fit(call: n.OpCall, operands: Sequence[tuple[list[Size], str]]) -> bool:
    """Whether it traps on operands of these sizes and dtypes, of which Relax knows more than our types do."""
    operator = OPERATORS[call.op]
    shapes = [tuple([size if isinstance(size, int) else ANY for size in sizes]) for sizes, _ in operands]
    types = [TensorType(shape, dtype) for shape, (_, dtype) in zip(shapes, operands, strict=True)]
    try:
        operator.rule(ShapeChecks(), types, call.attrs)
        if call.op == "dyn.reshape" and (codes := constant_in(call.args[1])) is not None:
            OPERATORS["reshape"].rule(
                ShapeChecks(), types[:1], Attrs({**call.attrs, "newshape": tuple(codes)})
            )
    except OperatorError:
        return True
    return False


def _is_vague(type_: Any) -> bool:
    if isinstance(type_, relax.TupleType):
        return any(map(_is_vague, type_.fields))
    return isinstance(type_, relax.AnyType) or (isinstance(type_, relax.FuncType) and type_.params is None)
