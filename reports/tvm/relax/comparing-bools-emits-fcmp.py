"""Comparing two bool tensors gives LLVM IR that does not verify.

TVM 0.27.0.post1. Build: relax.
Expected: True.
Actual: Invalid operand types for FCmp instruction.
Likely cause: code generation takes whatever is neither int nor uint for a float.
"""

import tvm
from tvm import relax

# TVM cannot parse its own text of this module, so it is saved as JSON.
# @I.ir_module
# class Module:
#     @R.function
#     def main() -> R.Tensor((), dtype="bool"):
#         t1 = R.equal(R.const(False, "bool"), R.const(False, "bool"))
#         return t1
mod = tvm.ir.load_json(
    '{"root_index":51,"nodes":[{"type":"None"},{"type":"ffi.Array","data":[]},{"type":"ffi.Array","data":[]},{"type":"relax.ShapeType","data":{"span":0,"values":2,"ndim":0}},{"type":"relax.expr.ShapeExpr","data":{"span":0,"ty":3,"values":2}},{"type":"ir.PrimType","data":{"span":0,"dtype":"bool"}},{"type":"relax.TensorType","data":{"span":0,"shape":4,"dtype":5,"vdevice":0,"ndim":0}},{"type":"relax.FuncType","data":{"span":0,"params":1,"ret":6,"derive_func":0,"purity":true}},{"type":"ffi.String","data":"main"},{"type":"ir.GlobalVar","data":{"span":0,"ty":7,"name_hint":8}},{"type":"ffi.Array","data":[]},{"type":"ffi.Array","data":[]},{"type":"relax.ShapeType","data":{"span":0,"values":11,"ndim":0}},{"type":"relax.expr.ShapeExpr","data":{"span":0,"ty":12,"values":11}},{"type":"relax.TensorType","data":{"span":0,"shape":13,"dtype":5,"vdevice":0,"ndim":0}},{"type":"relax.FuncType","data":{"span":0,"params":10,"ret":14,"derive_func":0,"purity":true}},{"type":"ffi.String","data":"global_symbol"},{"type":"ffi.Map","data":[16,8]},{"type":"ir.DictAttrs","data":{"__dict__":17}},{"type":"ffi.Array","data":[]},{"type":"ffi.String","data":"t1"},{"type":"ir.Var","data":{"span":0,"ty":14,"name":20}},{"type":"ir.Op","data":"relax.equal"},{"type":"ffi.Array","data":[]},{"type":"relax.ShapeType","data":{"span":0,"values":23,"ndim":0}},{"type":"relax.expr.ShapeExpr","data":{"span":0,"ty":24,"values":23}},{"type":"relax.TensorType","data":{"span":0,"shape":25,"dtype":5,"vdevice":0,"ndim":0}},{"type":"ffi.Tensor","data":"P6G0lvBAXt0AAAAAAAAAAAEAAAAAAAAAAAAAAAYIAQABAAAAAAAAAAA="},{"type":"ir.GenericConst","data":{"span":0,"ty":26,"value":27}},{"type":"ffi.Array","data":[]},{"type":"relax.ShapeType","data":{"span":0,"values":29,"ndim":0}},{"type":"relax.expr.ShapeExpr","data":{"span":0,"ty":30,"values":29}},{"type":"relax.TensorType","data":{"span":0,"shape":31,"dtype":5,"vdevice":0,"ndim":0}},{"type":"ffi.Tensor","data":"P6G0lvBAXt0AAAAAAAAAAAEAAAAAAAAAAAAAAAYIAQABAAAAAAAAAAA="},{"type":"ir.GenericConst","data":{"span":0,"ty":32,"value":33}},{"type":"ffi.Array","data":[28,34]},{"type":"ffi.Array","data":[]},{"type":"ir.Call","data":{"span":0,"ty":14,"op":22,"args":35,"attrs":0,"ty_args":36}},{"type":"relax.expr.VarBinding","data":{"span":0,"var":21,"value":37}},{"type":"ffi.Array","data":[38]},{"type":"relax.expr.BindingBlock","data":{"bindings":39,"span":0}},{"type":"ffi.Array","data":[40]},{"type":"relax.expr.SeqExpr","data":{"span":0,"ty":14,"blocks":41,"body":21}},{"type":"relax.expr.Function","data":{"span":0,"ty":15,"attrs":18,"params":19,"body":42,"ret_ty":14,"is_pure":true}},{"type":"ffi.Map","data":[9,43]},{"type":"ffi.Map","data":[8,9]},{"type":"ffi.Map","data":[]},{"type":"ir.SourceMap","data":{"source_map":46}},{"type":"ffi.Map","data":[]},{"type":"ir.DictAttrs","data":{"__dict__":48}},{"type":"ffi.Map","data":[]},{"type":"ir.IRModule","data":{"functions":44,"global_var_map_":45,"source_map":47,"attrs":49,"global_infos":50}}],"metadata":{"tvm_version":"0.27.0.post1"}}'
)
relax.analysis.well_formed(mod)
target = tvm.target.Target("llvm")
built = relax.build(mod, target)
vm = relax.VirtualMachine(built, tvm.cpu())
result = vm["main"]()
