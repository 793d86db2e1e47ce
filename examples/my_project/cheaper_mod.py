"""Uses the processor's own remainder where the divisor is a positive constant."""

import tvm
from tvm import relax


@relax.expr_functor.mutator
class _Rewriter(relax.PyExprMutator):
    def visit_call_(self, call: relax.Call) -> relax.Expr:
        call = self.visit_expr_post_order(call)
        if call.op.same_as(tvm.ir.Op.get("relax.floor_mod")):
            x, divisor = call.args
            if isinstance(divisor, tvm.ir.GenericConst) and (divisor.value.numpy() > 0).all():
                return relax.op.mod(x, divisor)
        return call


@relax.transform.function_pass(opt_level=0)
def cheaper_mod(function: relax.Function, mod: tvm.IRModule, context: object) -> relax.Function:
    return _Rewriter(mod).visit_expr(function)
