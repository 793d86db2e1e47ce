"""What decides whether an engine or a pass is wrong: comparisons, invariants and z3 proofs."""
