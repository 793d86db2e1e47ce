"""LambdaLift leaves a variable undefined when a closure calls the recursive function that it is in.

TVM 0.27.0.post1. Pass: LambdaLift.
Expected: a well-formed module with the same meaning.
Actual: "Var v_f is not defined".
"""

import tvm
from tvm import relax

# TVMScript cannot say this: def f(): def inner(): return f(); return inner()
scalar = relax.TensorType([], "int32")
f, inner = (relax.Var(name, relax.FuncType([], scalar)) for name in ("v_f", "inner"))


def function(body, *local):
    blocks = [relax.BindingBlock([relax.VarBinding(*local)])] if local else []
    return relax.Function([], relax.SeqExpr(blocks, body), scalar)


main = function(relax.const(0), f, function(relax.Call(inner, []), inner, function(relax.Call(f, []))))
mod = relax.transform.Normalize()(tvm.IRModule({"main": main.with_attr("global_symbol", "main")}))
relax.analysis.well_formed(mod)
mod = relax.transform.LambdaLift()(mod)
relax.analysis.well_formed(mod)
