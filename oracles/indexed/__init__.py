"""Proves two programs equal at one arbitrary index, so the cost does not grow with their tensors.

`evaluator` runs a program on the nodes of a `graph`. A node is a shape and one element, which `domain` gets
from the operator's own `compute`. Sizes and indices are `polynomials`, which `indices` builds under `facts`,
and those ask z3 about `integers`. `elements` are terms of the symbolic evaluator, with the additions in
`structure`, and `rewriting` moves them to another index. `equality` compares two, with `sums` for what
regroups, and `goals` says how deep to look. `paths` compares the programs on one path, with `matching` to
pair up the tensors of large ones. Start at `prover`.
"""
