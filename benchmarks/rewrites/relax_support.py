"""Makes TVM passes of rules, in the two ways that users write them."""

import tvm
from rewrite_support import enter
from tvm import relax
from tvm.relax.dpl import rewrite_call

from ircheck.targets.relax import relax_pass


def is_call(expr, *names):
    return isinstance(expr, relax.Call) and getattr(expr.op, "name", "").removeprefix("relax.") in names


def sizes(expr):
    """The shape of a tensor that is static and not empty, or else None."""
    if not (isinstance(expr.ty, relax.TensorType) and isinstance(expr.ty.shape, relax.ShapeExpr)):
        return None
    found = [getattr(size, "value", 0) for size in expr.ty.shape.values]
    return found if all(isinstance(size, int) and size > 0 for size in found) else None


def static(*exprs):
    return all(sizes(expr) is not None for expr in exprs)


def dtype(expr):
    return str(expr.ty.dtype)


def integer(expr):
    return "int" in dtype(expr)


def floating(expr):
    return "float" in dtype(expr)


def _functions(mod):
    return [(name, f) for name, f in mod.functions_items() if isinstance(f, relax.Function)]


def mutator(witness):
    """Of `rule(call, producer, bug)`, which gives a replacement or None, makes a `PyExprMutator` pass."""

    def register(rule):
        def make(name, bug, fired):
            @relax.expr_functor.mutator
            class Rewriter(relax.PyExprMutator):
                def producer(self, var, *names):
                    found = self.lookup_binding(var) if isinstance(var, relax.Var) else None
                    if not (is_call(found, *names) and static(var, found.args[0])):
                        return None
                    # The operands of a dataflow block's output may be out of scope here.
                    local = any(isinstance(arg, relax.DataflowVar) for arg in found.args)
                    return None if local and not isinstance(var, relax.DataflowVar) else found

                def visit_call_(self, call):
                    call = self.visit_expr_post_order(call)
                    new = rule(call, self.producer, bug)
                    fired[bug] += new is not None
                    return call if new is None else new

            def transform(mod):
                rewriter = Rewriter(mod)
                for var, function in _functions(mod):
                    rewriter.builder_.update_func(var, rewriter.visit_expr(function))
                return rewriter.builder_.get()

            return relax_pass(transform, name=name)

        return enter(rule, witness, make)

    return register


def pattern(root, witness):
    """Of `rule(matched, bug)`, which gives a replacement or None, makes a pass that uses `rewrite_call`."""

    def register(rule):
        def make(name, bug, fired):
            def replace(call, matched):
                new = rule(matched, bug) if static(call) else None
                fired[bug] += new is not None
                return call if new is None else new

            @relax.transform.function_pass(opt_level=0, name=name)
            def rewrite(function, mod, context):
                return rewrite_call(root, replace, function)

            # A match may reach into an earlier dataflow block, whose variables would be out of scope.
            return relax_pass(tvm.transform.Sequential([relax.transform.ToNonDataflow(), rewrite]), name=name)

        return enter(rule, witness, make)

    return register
