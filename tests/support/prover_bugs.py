"""Bugs to plant in the prover for every size, and the hunt for them."""

import itertools
import multiprocessing
import runpy
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import replace

from support.command import TESTS
from support.prover_engine import check_elements, judge

from ircheck.campaign.mutants import Mutant
from ircheck.campaign.mutants.planting import plant
from ircheck.oracles.indexed.prover import Prover
from ircheck.oracles.probes import Lead, Probes
from ircheck.oracles.rules import _instances

RULES = runpy.run_path(str(TESTS.parent / "examples" / "tensor_rules.py"))

# By name: the file, the right text and the wrong one.
BUGS = {
    "ignores-shapes": ("goals", "facts.zero(ours - theirs))):", "facts.terms.true)):"),
    "ignores-traps": ("paths", "        self._require(expr, call.requirements)\n", ""),
    "takes-opaque-calls-for-equal": ("paths", "if not differ and all(", "if not differ or all("),
    "ignores-where-a-load-reads": ("equality", "return node is other and (", "return node is other or ("),
    "tries-one-case": (
        "equality",
        "((condition, terms.true), (facts.negated(condition), terms.false))",
        "((condition, terms.true),)",
    ),
    "ignores-extents": (
        "equality",
        "if not self.same_sizes([product(ours)], [product(theirs)], facts):",
        "if False:",
    ),
    "assumes-out-of-range": (
        "equality",
        "if all(facts.implies(facts.below(*pair))",
        "if all(bool(facts.below(*pair))",
    ),
    "swaps-any-operands": ("equality", "swaps = a.op in COMMUTATIVE", "swaps = True"),
    "regroups-floats": ("domain", "exact = step.dtype not in FLOATS or", "exact = True or"),
    "takes-a-product-for-exact": (
        "graph",
        "inexact = inexact and not self.facts.session.reals",
        "inexact = False",
    ),
    "drops-an-empty-axis": ("sums", "least = int(self.how in _IDEMPOTENT)", "least = 0"),
    "counts-no-repeats": ("sums", "count = count * box.pop(place)", "box.pop(place)"),
    "takes-a-product-for-idempotent": (
        "sums",
        "return piece.left == piece.right",
        "return bool(piece.left) == bool(piece.right)",
    ),
    "negates-integer-extremes": ("sums", '("neg" if self.dtype in FLOATS else "not")', '"neg"'),
    "sizes-never-wrap": ("indices", "if magnitude(facts, poly) <= high and", "if True or"),
    "divides-toward-the-floor": ("indices", "if natural is facts.terms.true:", "if True:"),
    "drops-a-remainder": ("indices", "if facts.implies(facts.below(rest, divisor)):", "if True:"),
    "never-broadcasts": ("indices", "if then == ZERO and extent and", "if then == ZERO or extent and"),
    "skips-the-last-index": (
        "facts",
        "self._natural(extent - Poly.of(place) - 1)",
        "self._natural(extent - Poly.of(place) - 2)",
    ),
    "trusts-small-sizes": ("integers", "(0, self._largest)", "(0, 1000)"),
}


def proves(rule):
    """Whether it proves every instance of the rule, with no help from samples."""
    return all(
        Prover(before, after, Probes(before)).prove().holds
        for dtype in rule.dtypes
        for _, before, after in _instances(rule, dtype)
    )


def check_pattern(rule):
    """Holds the elements of a rule's last pattern to the interpreter, at a few sizes. Gives how many."""
    *_, (_, before, _) = _instances(replace(rule, max_rank=2), rule.dtypes[0])
    probes = Probes(before)
    sizes = [dict(zip(probes.names, itertools.cycle(each))) for each in ((3, 4), (1, 6), (12, 1))]
    return sum(check_elements(before, probes.draw(Lead(each), "varied")) for each in sizes)


def hunt(name, rules, programs=0):
    """What shows the bug: a wrong rule that gets proved, a wrong element, or a generated program."""
    # A bug stays planted for good.
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(_hunt, name, rules, programs).result()


def _hunt(name, rules, programs):
    file, right, wrong = BUGS[name]
    plant(Mutant(name, name, f"ircheck.oracles.indexed.{file}", right, wrong))
    for rule in (each for each in RULES["WRONG"] if each.name in rules):
        with suppress(AssertionError):
            check_pattern(rule)
            if not proves(rule):
                continue
        return rule.name
    for index in range(programs):
        with suppress(AssertionError):
            if not judge(0, index)["wrongly proved"]:
                continue
        return f"program {index}"
    return None
