"""Changes a whole module at once: its types, expressions and patterns together."""

from dataclasses import replace

from ircheck import ir
from ircheck.campaign.reducer.program import Program
from ircheck.ir.types import map_inner_types


class Conversion:
    """Rebuilds a program bottom-up. A subclass overrides hooks that see the old and the new form."""

    def on_type(self, old: ir.Type, new: ir.Type) -> ir.Type:
        return new

    def on_expr(self, old: ir.Expr, new: ir.Expr) -> ir.Expr:
        return new

    def on_pattern(self, old_type: ir.Type, new: ir.Pattern) -> ir.Pattern:
        return new

    def on_constructor(self, new: ir.Constructor) -> ir.Constructor | None:
        return new

    def apply(self, program: Program) -> Program:
        module = program.module
        self._vars: dict[ir.Var, ir.Var] = {}
        self._constructors = module.constructors()
        types = {}
        for name, typedef in module.types.items():
            retyped = [replace(each, fields=self._types(each.fields)) for each in typedef.constructors]
            kept = tuple(filter(None, map(self.on_constructor, retyped)))
            self._constructors.update({each.name: each for each in kept})
            types[name] = ir.TypeDef(name, kept[0].type_params if kept else typedef.type_params, kept)
        functions = {name: self.expr(function) for name, function in module.functions.items()}
        return program.with_module(functions=functions, types=types)

    def type(self, type_: ir.Type) -> ir.Type:
        return self.on_type(type_, map_inner_types(type_, self.type))

    def var(self, var: ir.Var) -> ir.Var:
        if var not in self._vars:
            self._vars[var] = ir.Var(var.name, self.type(var.type))
        return self._vars[var]

    def expr(self, old: ir.Expr) -> ir.Expr:
        return self.on_expr(old, self._rebuilt(old))

    def _types(self, types: tuple[ir.Type, ...]) -> tuple[ir.Type, ...]:
        return tuple(map(self.type, types))

    def _rebuilt(self, old: ir.Expr) -> ir.Expr:
        match old:
            case ir.Var():
                return self.var(old)
            case ir.Global():
                return ir.Global(old.name, self.type(old.type))
            case ir.Block():
                bindings = [ir.Binding(self.var(b.var), self.expr(b.value), b.flow) for b in old.bindings]
                return ir.block(bindings, self.expr(old.result))
            case ir.Function():
                params, result_type = tuple(map(self.var, old.params)), self.type(old.result_type)
                return replace(old, params=params, body=self.expr(old.body), result_type=result_type)
            case ir.Match():
                subject = ir.type_of(old.subject)
                clauses = [
                    ir.Clause(self._pattern(c.pattern, subject), self.expr(c.body)) for c in old.clauses
                ]
                return ir.Match(
                    self.expr(old.subject), tuple(clauses), old.complete, self.type(old.empty_type)
                )
        new = ir.map_children(old, self.expr)
        match new:
            case ir.OpCall() | ir.Cast():
                return replace(new, type=self.type(new.type))
            case ir.Call():
                return replace(new, type_args=self._types(new.type_args))
            case ir.Construct() | ir.ConstructorRef():
                constructor = self._constructors[new.constructor.name]
                return replace(new, constructor=constructor, type_args=self._types(new.type_args))
        return new

    def _pattern(self, old: ir.Pattern, type_: ir.Type) -> ir.Pattern:
        new = self.var(old) if isinstance(old, ir.Var) else old
        if isinstance(old, ir.TuplePattern) and isinstance(type_, ir.TupleType):
            new = ir.TuplePattern(tuple(map(self._pattern, old.fields, type_.fields)))
        elif isinstance(old, ir.ConstructorPattern) and isinstance(type_, ir.DataType):
            fields = tuple(map(self._pattern, old.fields, old.constructor.field_types(type_.args)))
            new = ir.ConstructorPattern(self._constructors[old.constructor.name], fields)
        return self.on_pattern(type_, new)
