"""The LLVM engine: compiles a whole checked module to native code, and runs it in this process.

`codegen` writes the program, which is mostly calls of the `runtime` and of cached `kernels`. `marshal`
says how values are laid out. `llvm_seconds` is the CPU time that this process has spent inside LLVM.
"""

from ircheck.llvm.executable import compile_module, compiled_together, forget_compiled
from ircheck.llvm.jit import llvm_seconds

__all__ = ["compile_module", "compiled_together", "forget_compiled", "llvm_seconds"]
