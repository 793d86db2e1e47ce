"""How soon scouting meets the ordered pairs of operators, with a pass that does nothing.

The time counts making each scout, copying it for the pass, the call and the comparison.
"""

import argparse
import pickle
import time

from ircheck import ir, ops
from ircheck.choices import SeededChoices
from ircheck.generators import PROFILES
from ircheck.generators.aiming import really_rewrote, scout_at
from ircheck.generators.graphs.graph import call_behind, operands_of
from ircheck.generators.graphs.reading import read
from ircheck.ir.errors import CheckError
from ircheck.ir.types import exposed_tensors

PICKS = 60


def typeable_pairs(profile):
    """An upper bound: one can give a tensor of a dtype and a rank that the other takes as some operand."""
    choose, gives, takes = SeededChoices(0), {}, {}
    for name, dtypes in profile.operator_dtypes().items():
        operator, gives[name], takes[name] = ops.OPERATORS[name], set(), set()
        for dtype in dtypes:
            for number in range(PICKS):
                shape = tuple(choose.between(1, 4) for _ in range(number % 6))
                pick = operator.pick(choose, ir.TensorType(shape, dtype))
                operands = tuple(ir.Var("x", each.type) for each in pick.args)
                try:
                    call = ops.call(
                        name, *([ir.Tuple(operands)] if operator.variadic else operands), **pick.attrs
                    )
                except CheckError:
                    continue
                takes[name] |= {(each.type.dtype, len(each.type.shape)) for each in operands}
                gives[name] |= {(each.dtype, len(each.shape)) for each in exposed_tensors(call.type)}
    return {(first, second) for first in gives for second in takes if gives[first] & takes[second]}


def pairs_in(module):
    calls = read(module).graph.calls
    return {(inner.op, call.op) for call in calls for inner in map(call_behind, operands_of(call)) if inner}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--profile", default="default", choices=list(PROFILES))
    args = parser.parse_args()
    profile = PROFILES[args.profile]
    wanted, met, spent, number = typeable_pairs(profile), set(), 0.0, 0
    print(f"{len(wanted)} ordered pairs can be typed")
    for second in range(1, args.seconds + 1):
        while spent < second:
            start = time.process_time()
            scout = scout_at(args.seed, number, profile)
            assert not really_rewrote(scout, (lambda module: module)(pickle.loads(pickle.dumps(scout))))
            spent += time.process_time() - start
            met |= pairs_in(scout) & wanted
            number += 1
        print(f"{second:3} CPU-s  {number:5} scouts  {len(met) / len(wanted):6.1%}")
    return wanted - met


if __name__ == "__main__":
    main()
