"""Reads functions and expressions, and leaves their types to inference."""

from dataclasses import replace
from typing import Any

from lark import Token

from ircheck.ir import nodes as n
from ircheck.ir.attrs import NO_ATTRS, Attrs
from ircheck.ir.dims import DimVar
from ircheck.ir.dtypes import array
from ircheck.text.graph import place_graph_nodes
from ircheck.text.names import unspell
from ircheck.text.read_constants import read_attributes, read_constant, split_attributes
from ircheck.text.read_names import NameReader
from ircheck.text.read_types import TypeReader
from ircheck.text.reading import Reading, Scope
from ircheck.text.syntax import Syntax, first_token

# Each sign's operator, and how tightly it binds.
INFIX = {
    "*": ("multiply", 4),
    "/": ("divide", 4),
    "+": ("add", 3),
    "-": ("subtract", 3),
    "<": ("less", 2),
    "<=": ("less_equal", 2),
    ">": ("greater", 2),
    ">=": ("greater_equal", 2),
    "==": ("equal", 1),
    "!=": ("not_equal", 1),
}


class FunctionReader:
    def __init__(self, reading: Reading, types: TypeReader) -> None:
        self.reading = reading
        self.types = types
        self.error = reading.source.error
        self.place = reading.place
        self.names = NameReader(reading, types)
        # Graph numbers have no scope: TVM's printer uses them in later branches and functions.
        self.graph_syntax: dict[str, Syntax] = {}
        self.graph_vars: dict[str, n.Var] = {}
        self.graph_nodes: dict[n.Var, n.Expr] = {}

    def definition(self, syntax: Syntax) -> None:
        token, written = syntax.children
        name, definitions = unspell(token), self.reading.definitions
        if name in definitions.functions:
            raise self.error(token, f"{token} is defined twice")
        self.graph_vars, self.graph_nodes = {}, {}
        self.names.dataflow_locals.clear()
        function = self.function(token, written)
        if self.graph_nodes:
            function = place_graph_nodes(function, self.graph_nodes, definitions.places)
        definitions.functions[name] = function

    def function(self, token: Token, syntax: Syntax) -> n.Function:
        generics, listed, result, body = syntax.children
        scopes: list[Scope[Any]] = [self.names.locals, self.types.type_vars, self.types.dims]
        marks = [scope.mark() for scope in scopes]
        type_params = self.types.bind_type_params(generics)
        variables, attributes = split_attributes(listed.children)
        dims: list[DimVar] = []
        seen: set[str] = set()
        params = tuple([self.names.variable(each, seen, dims) for each in variables])
        attrs = read_attributes(self.reading, attributes)
        flags = {"Pure": False, "Private": False}
        for name, _ in (each.children for each in attributes):
            if name in flags:
                if attrs[name] not in (True, False):
                    raise self.error(name, f"{name} must be True or False")
                flags[name] = bool(attrs.pop(name))
        result_type = self.types.type(result)
        pure, private = flags.values()
        function = n.Function(
            params, self.expr(body), result_type, type_params, tuple(dims), pure, private, Attrs(attrs)
        )
        for scope, mark in zip(scopes, marks, strict=True):
            scope.leave(mark)
        return self.place(function, token)

    def expr(self, syntax: Syntax) -> n.Expr:
        if isinstance(syntax, Token):
            return self.word(syntax)
        if syntax.data == "group":
            while not isinstance(syntax, Token) and syntax.data == "group":
                syntax = syntax.children[1]
            return self.expr(syntax)
        if syntax.data in ("number", "meta", "tensor"):
            return self.place(n.Constant(read_constant(self.reading, syntax)), syntax.children[0])
        self.reading.descend(syntax)
        found = self.compound(syntax)
        self.reading.depth -= 1
        return found

    def exprs(self, items: list[Syntax]) -> tuple[n.Expr, ...]:
        return tuple([self.expr(each) for each in items])

    def word(self, token: Token) -> n.Expr:
        match token.type:
            case "LOCAL":
                return self.names.local(token)
            case "GRAPH":
                if token not in self.graph_syntax:
                    raise self.error(token, f"{token} is not defined before this use")
                return self.graph_vars.get(token) or self.graph_node(token, self.graph_syntax.pop(token))
            case "GLOBAL":
                return self.place(n.Global(unspell(token)), token)
            case "BOOLEAN":
                return self.place(n.Constant(array(token == "True", "bool")), token)
        if constructor := self.names.constructors.get(token):
            return self.place((n.ConstructorRef if constructor.fields else n.Construct)(constructor), token)
        params = tuple([n.Var(name) for name in self.names.operator_arguments(token)])
        return self.place(n.Function(params, self.place(n.OpCall(str(token), params), token)), token)

    def compound(self, syntax: Syntax) -> n.Expr:
        head, *parts = syntax.children
        match syntax.data:
            case "call":
                return self.call(head, parts[0], *split_attributes(parts[1:]))
            case "expr":
                return self.infix(syntax)
            case "body":
                marks = self.names.locals.mark(), self.types.dims.mark()
                block = n.block(self.statements(syntax.children[:-1]), self.expr(parts[-1]))
                self.names.locals.leave(marks[0])
                self.types.dims.leave(marks[1])
                return block
            case "tuple":
                return self.place(n.Tuple(self.exprs(parts)), head)
            case "projection":
                return self.place(n.Projection(self.expr(head), int(parts[0][1:])), parts[0])
            case "literal":
                return self.function(head, parts[0])
            case "if_":
                return self.place(n.If(*self.exprs(parts)), head)
            case "match":
                subject, clauses = self.expr(parts[0]), tuple([self.clause(each) for each in parts[1:]])
                return self.place(n.Match(subject, clauses, head == "match"), head)
            case "ref":
                operands = self.exprs(parts)
                if head == "ref_write":
                    return self.place(n.RefWrite(*operands), head)
                return self.place((n.RefNew if head == "ref" else n.RefRead)(operands[0]), head)
            case "cast":
                return self.place(n.Cast(self.expr(head), self.types.type(parts[0])), first_token(parts[0]))
            case "match_cast":
                value = self.expr(parts[0])
                dims: list[DimVar] = []
                return self.place(n.Cast(value, self.types.type(parts[1], dims), tuple(dims)), head)
            case _:
                return self.place(self.with_type_args(self.expr(head), *parts), first_token(head))

    def with_type_args(self, expr: n.Expr, written: Syntax, end: Token) -> n.Expr:
        types = self.types.types(written)
        if isinstance(expr, n.Call | n.Construct | n.ConstructorRef):
            return replace(expr, type_args=types)
        if isinstance(expr, n.Match) and not expr.clauses and len(types) == 1:
            return replace(expr, empty_type=types[0])
        raise self.error(end, "type arguments can only follow a call, a constructor or an empty match")

    def call(self, callee: Syntax, bracket: Token, args: list[Syntax], attributes: list[Syntax]) -> n.Expr:
        named = isinstance(callee, Token) and callee.type == "NAME"
        if named and callee not in self.names.constructors:
            self.names.operator_arguments(callee)
            attrs = Attrs(read_attributes(self.reading, attributes)) if attributes else NO_ATTRS
            return self.place(n.OpCall(str(callee), self.exprs(args), attrs), callee)
        if attributes:
            raise self.error(first_token(attributes[0]), "only the call of an operator takes attributes")
        if named:
            return self.place(n.Construct(self.names.constructors[callee], self.exprs(args)), callee)
        call = n.Call(self.expr(callee), self.exprs(args))
        return self.place(call, callee if isinstance(callee, Token) else bracket)

    def infix(self, syntax: Syntax) -> n.Expr:
        # A chain of operators becomes a tree that is as deep as the chain is long.
        levels = len(syntax.children) // 2 - 1
        self.reading.descend(syntax, levels)
        operands = [self.expr(syntax.children[0])]
        signs: list[Token] = []

        def apply(tightness: int) -> None:
            while signs and INFIX[signs[-1]][1] >= tightness:
                sign = signs.pop()
                operands[-2:] = [self.place(n.OpCall(INFIX[sign][0], tuple(operands[-2:])), sign)]

        for sign, operand in zip(syntax.children[1::2], syntax.children[2::2], strict=True):
            apply(INFIX[sign][1])
            signs.append(sign)
            operands.append(self.expr(operand))
        apply(0)
        self.reading.depth -= levels
        return operands[0]

    def statements(self, statements: list[Syntax]) -> list[n.Binding]:
        bindings = []
        for statement in statements:
            first, last = statement.children[0], statement.children[-1]
            if statement.data == "let":
                bindings.append(self.let(first, last))
            elif statement.data == "effect":
                bindings.append(self.place(n.Binding(n.Var("_"), self.expr(first)), last))
            elif statement.data == "graph_binding":
                self.graph_node(first, last)
            else:
                self.reading.descend(statement)
                bindings += self.dataflow(statement.children[1:-1], last.children)
                self.reading.depth -= 1
        return bindings

    def let(self, variable: Syntax, written: Syntax) -> n.Binding:
        var = self.names.variable(variable, set())
        self.names.unfinished[var] = None
        value = self.expr(written)
        if (use := self.names.unfinished.pop(var)) and not isinstance(value, n.Function):
            hint = "only a function literal can refer to itself: give the new variable another name"
            raise self.error(use, f"{use} is used in its own value", hint)
        return self.place(n.Binding(var, value), variable.children[0])

    def graph_node(self, number: Token, written: Syntax) -> n.Var:
        value = self.expr(written)
        var = self.graph_vars[number] = n.Var(number[1:])
        self.graph_syntax[number] = written
        self.graph_nodes[var] = value
        return self.place(var, number)

    def dataflow(self, statements: list[Syntax], listed: list[Token]) -> list[n.Binding]:
        mark = self.names.locals.mark()
        bindings = self.statements(statements)
        bound = {binding.var for binding in bindings}
        outputs = {self.names.local(token): token for token in listed}
        self.names.locals.leave(mark)
        for var, token in outputs.items():
            if var not in bound:
                raise self.error(token, f"the output {token} is not bound in this dataflow block")
            self.names.locals.bind(token, var)
        self.names.dataflow_locals.update(f"%{each.var.name}" for each in bindings if each.var not in outputs)
        places = self.reading.definitions.places
        return [
            self.place(
                replace(old, flow=n.Flow.OUTPUT if old.var in outputs else n.Flow.LOCAL), places[old][1]
            )
            for old in bindings
        ]

    def clause(self, syntax: Syntax) -> n.Clause:
        pattern, body = syntax.children
        mark = self.names.locals.mark()
        clause = n.Clause(self.names.pattern(pattern, set()), self.expr(body))
        self.names.locals.leave(mark)
        return self.place(clause, first_token(pattern))
