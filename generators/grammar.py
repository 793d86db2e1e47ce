"""Every production, with its weight and the features that it needs. The simplest comes first."""

from collections.abc import Sequence
from typing import TypeVar

from ircheck.generators.building import values
from ircheck.generators.building.context import ExprRule, Grammar, StatementRule
from ircheck.generators.productions import (
    aliasing,
    branches,
    dead_code,
    escapes,
    functions,
    generics,
    graph_patterns,
    numerics,
    operators,
    prelude,
    recursion,
    statements,
    twins,
)
from ircheck.generators.productions.stock import pattern

Rule = TypeVar("Rule")

_EXPRESSIONS: Sequence[tuple[int, ExprRule, str]] = (
    (10, operators.elementwise, ""),
    (10, statements.after_write, "ref"),
    (4, branches.branch, "if"),
    (3, branches.match, "match"),
    (2, values.body, ""),
    (1, statements.projected, "tuple"),
    (3, functions.applied_function, "closure"),
    (2, functions.constructor_call, "closure"),
    (1, branches.guarded_trap, "trap if"),
    (4, operators.debugged, "debug"),
    (5, operators.placed, "device"),
)

_STATEMENTS: Sequence[tuple[int, StatementRule, str]] = (
    (85, operators.operator_statement, ""),
    (21, numerics.edge_statement, ""),
    (9, numerics.far_statement, ""),
    (4, statements.chain_statement, ""),
    (4, statements.let_statement, ""),
    (2, statements.alias_statement, ""),
    (2, statements.constant_statement, ""),
    (2, dead_code.unused_statement, ""),
    (42, dead_code.hidden_effect, ""),
    (5, dead_code.write_through_alias, "ref"),
    (4, dead_code.unused_match_cast, "named_dim"),
    (5, twins.repeat_statement, ""),
    (24, twins.twin_statement, ""),
    (9, functions.pure_statement, "attributes"),
    (4, statements.ref_statement, "ref"),
    (4, statements.write_statement, "ref"),
    (3, statements.read_statement, "ref"),
    (30, escapes.escape_statement, "ref if"),
    (14, escapes.reread_statement, "ref"),
    (5, statements.widen_statement, "dynamic_shape"),
    (15, branches.branch_statement, "if"),
    (5, aliasing.chosen_statement, "if"),
    (6, aliasing.operand_race, "ref"),
    (9, aliasing.target_race, "ref"),
    (3, branches.data_statement, "match"),
    (26, branches.match_statement, "match"),
    (10, functions.function_statement, ""),
    (8, generics.call_statement, ""),
    (7, functions.factory_statement, "closure"),
    (6, functions.constructor_statement, "closure match"),
    (10, generics.generic_statement, "polymorphism"),
    (70, recursion.recursion_statement, "recursion"),
    (6, prelude.prelude_statement, "prelude"),
    (3, statements.cast_statement, "dynamic_shape"),
    (7, statements.match_cast_statement, "named_dim"),
    (7, statements.size_statement, "dynamic_shape"),
    (7, generics.sized_statement, "named_dim"),
    (6, operators.dataflow_statement, "dataflow"),
    (19, functions.fused_statement, "attributes closure"),
    (6, branches.trap_statement, "trap if"),
)

_GRAPH_PATTERNS: Sequence[tuple[int, StatementRule, str]] = (
    (12, pattern(graph_patterns.parallel_products), ""),
    (10, pattern(graph_patterns.product_chain), ""),
    (7, pattern(graph_patterns.product_of_sum), ""),
    (8, pattern(graph_patterns.product_of_taken), ""),
    (6, pattern(graph_patterns.product_of_transposed), ""),
    (8, pattern(graph_patterns.joined_transposes), "tuple"),
    (7, pattern(graph_patterns.reshapes), ""),
    (5, pattern(graph_patterns.overwritable), ""),
    (8, pattern(graph_patterns.activation, floats_only=True), ""),
    (16, pattern(graph_patterns.after_convolution, floats_only=True), "tuple"),
    (12, graph_patterns.wasteful_statement, "global tuple"),
)


def _listed(table: Sequence[tuple[int, Rule, str]]) -> list[tuple[Rule, frozenset[str]]]:
    return [(rule, frozenset(needs.split())) for weight, rule, needs in table for _ in range(weight)]


GRAMMAR = Grammar(values.leaf, _listed(_EXPRESSIONS), _listed(_STATEMENTS))
WITH_GRAPH_PATTERNS = Grammar(values.leaf, _listed(_EXPRESSIONS), _listed([*_STATEMENTS, *_GRAPH_PATTERNS]))
