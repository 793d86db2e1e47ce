"""ircheck finds miscompilations in tensor-program compilers."""
