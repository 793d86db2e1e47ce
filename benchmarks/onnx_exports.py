"""Counts the exports that pass ONNX's full check.

    python benchmarks/onnx_exports.py [PROGRAMS]

Idioms, graph programs and ordinary programs take turns, and each has another spelling.
"""

import sys
from collections import Counter

import onnx

from ircheck import Unsupported
from ircheck.generators import PROFILES, graph_at, program_at
from ircheck.generators.aiming.near_idioms import idiom_at
from ircheck.targets.onnx.exporting import to_onnx

SEED = 1


def outcome(index: int) -> str:
    make, profile = (idiom_at, graph_at, program_at)[index % 3], PROFILES["onnx"]
    program = make(SEED, index, profile) or graph_at(SEED, index, profile)
    try:
        onnx.checker.check_model(to_onnx(program.module, index), full_check=True)
    except Unsupported as error:
        return f"declined: {error}"
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError) as error:
        print(f"program {index}: {error}")
        return "invalid"
    return "valid"


if __name__ == "__main__":
    programs = int(sys.argv[1]) if sys.argv[1:] else 9_000
    for name, count in Counter(map(outcome, range(programs))).most_common():
        print(f"{count:6} {name}")
