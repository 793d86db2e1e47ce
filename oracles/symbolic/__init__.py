"""Runs a module on all its inputs at once, and asks z3 about the result.

`evaluator` walks the program and merges its paths. It builds `terms`, which are shared so that equal
computations are one object, under `guards`, which drop the paths that plain logic rules out. Only what is
still open goes through `smt` to z3, in `search`. `refinement` compares two modules this way.
"""
