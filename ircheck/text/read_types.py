"""Reads types, dimensions and type definitions."""

from lark import Token

from ircheck.ir import nodes as n
from ircheck.ir import types as t
from ircheck.ir.dims import ANY, AnyDim, Dim, DimVar, terms_of
from ircheck.text.limits import MAX_DIM_SIZE
from ircheck.text.names import DTYPE_SPELLINGS, unspell
from ircheck.text.read_constants import read_value
from ircheck.text.reading import Reading, Scope
from ircheck.text.syntax import Syntax, first_token


class TypeReader:
    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.error = reading.source.error
        self.type_vars = Scope[t.TypeVar]()
        self.dims = Scope[DimVar]()

    def typedef(self, syntax: Syntax) -> None:
        token, params, constructors = syntax.children
        name, definitions = unspell(token), self.reading.definitions
        if name in definitions.types:
            raise self.error(token, f"the type {name} is defined twice")
        if token in DTYPE_SPELLINGS:
            raise self.error(token, f"{name} is a dtype, so it cannot name a data type")
        mark = self.type_vars.mark()
        type_params = self.bind_type_params(params)
        made = []
        for each in constructors.children if constructors else ():
            spelling, fields = each.children
            if spelling in definitions.constructors:
                raise self.error(spelling, f"the constructor {spelling} is defined twice")
            made.append(n.Constructor(unspell(spelling), name, self.types(fields), type_params))
            definitions.constructors[str(spelling)] = self.reading.place(made[-1], spelling)
        self.type_vars.leave(mark)
        definitions.types[name] = self.reading.place(n.TypeDef(name, type_params, tuple(made)), token)

    def bind_type_params(self, syntax: Syntax) -> tuple[t.TypeVar, ...]:
        params: dict[str, t.TypeVar] = {}
        for token in syntax.children if syntax else ():
            if token in params:
                raise self.error(token, f"the type parameter {token} is listed twice")
            params[token] = t.TypeVar(unspell(token))
            self.type_vars.bind(token, params[token])
        return tuple(params.values())

    def types(self, syntax: Syntax, new_dims: list[DimVar] | None = None) -> tuple[t.Type, ...]:
        return tuple([self.type(each, new_dims) for each in syntax.children]) if syntax else ()

    def type(self, syntax: Syntax, new_dims: list[DimVar] | None = None) -> t.Type:
        """Given `new_dims`, it binds each dimension name that is not in scope, and adds it there."""
        if syntax is None or isinstance(syntax, Token) or syntax.data == "meta":
            return t.HOLE
        self.reading.descend(syntax)
        found = self._compound(syntax, new_dims)
        self.reading.depth -= 1
        return found

    def _compound(self, syntax: Syntax, new_dims: list[DimVar] | None) -> t.Type:
        head, *parts = syntax.children
        match syntax.data:
            case "named_type":
                return self._named(head, self.types(parts[0], new_dims))
            case "tensor_type":
                dims, dtype = parts
                if dtype not in DTYPE_SPELLINGS:
                    raise self.error(dtype, f"no dtype is called {dtype}")
                shape = tuple([self._size(each, new_dims) for each in dims.children])
                return t.TensorType(shape, DTYPE_SPELLINGS[dtype])
            case "tuple_type":
                return t.TupleType(self.types(parts[0], new_dims))
            case "ref_type":
                return t.RefType(self.type(parts[0], new_dims))
            case _:
                mark = self.type_vars.mark()
                type_params = self.bind_type_params(parts[0])
                function = t.FuncType(
                    self.types(parts[1], new_dims), self.type(parts[2], new_dims), type_params
                )
                self.type_vars.leave(mark)
                return function

    def _named(self, token: Token, args: tuple[t.Type, ...]) -> t.Type:
        param = self.type_vars.visible.get(token)
        if param is None and token not in DTYPE_SPELLINGS:
            self.reading.definitions.type_uses.append((self.reading.source, token, len(args)))
            return t.DataType(unspell(token), args)
        if args:
            kind = "type parameter" if param else "dtype"
            raise self.error(token, f"the {kind} {token} cannot take type arguments")
        return param or t.TensorType((), DTYPE_SPELLINGS[token])

    def _size(self, syntax: Syntax, new_dims: list[DimVar] | None) -> Dim:
        dim = self._dim(syntax, new_dims)
        if isinstance(dim, int) and dim < 0:
            raise self.error(first_token(syntax), "a size cannot be negative", "write ? for an unknown one")
        return dim

    def _dim(self, syntax: Syntax, new_dims: list[DimVar] | None) -> Dim:
        if isinstance(syntax, Token):
            return ANY if syntax == "?" else self._dim_name(syntax, new_dims)
        if syntax.data == "number":
            size = read_value(self.reading, syntax)
            if not isinstance(size, int):
                raise self.error(first_token(syntax), "a size must be an integer")
            return size
        self.reading.descend(syntax)
        total = self._dim(syntax.children[0], new_dims)
        for sign, operand in zip(syntax.children[1::2], syntax.children[2::2], strict=True):
            dim = self._dim(operand, new_dims)
            total = total * dim if sign == "*" else total + dim if sign == "+" else total - dim
            terms = () if isinstance(total, AnyDim) else terms_of(total)
            if sum(len(factors) + 1 for factors, _ in terms) > MAX_DIM_SIZE:
                raise self.error(
                    sign, f"this dimension is above the limit of {MAX_DIM_SIZE} terms and factors"
                )
            if any(abs(scale) >= 2**63 for _, scale in terms):
                raise self.error(sign, "this dimension does not fit int64")
        self.reading.depth -= 1
        return total

    def _dim_name(self, token: Token, new_dims: list[DimVar] | None) -> DimVar:
        if token not in self.dims.visible:
            if new_dims is None:
                hint = "a parameter's type or a match_cast must name it first"
                raise self.error(token, f"the dimension {token} is not in scope here", hint)
            new_dims.append(DimVar(unspell(token)))
            self.dims.bind(token, new_dims[-1])
        return self.dims.visible[token]
