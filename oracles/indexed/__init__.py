"""Proves two programs equal at one arbitrary index, so the cost does not grow with their tensors.

`evaluator` runs a program on the `nodes` of a `graph`. A node is a shape and one element, which `domain` gets
from the operator's own `compute`. Sizes and indices are `polynomials`, built by `indices` under `facts`, which
ask z3 about `integers`. `elements` are terms of the symbolic evaluator, and `rewriting` moves them to another
index. `equality` compares two of them, with `sums` for what regroups. `matching` pairs up the tensors of two
large graphs, and `prover` puts it all together.
"""
