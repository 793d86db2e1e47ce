"""How time and peak memory grow when a program gets ten times as many bindings. Exits 1 above the limit.

Both sizes are timed in one run, in CPU time, with Python's cycle collector on.

Memory is measured apart, since tracing is slow, and counts Python's allocations but not LLVM's.
"""

import argparse
import functools
import gc
import sys
import time
import tracemalloc

from ircheck.inference import check
from ircheck.llvm import compile_module
from ircheck.llvm.codegen import write_program
from ircheck.llvm.linker import Linker
from ircheck.passes import PASSES
from ircheck.text import parse, to_text

GROWTH, LIMIT = 10, 15
VECTOR = "Tensor[(n), float32]"
HEAD = f"""
type Option[A] {{ Some(A), None }}
def @twice[A](%f: fn (A) -> A, %x: A) -> A {{ %f(%f(%x)) }}
def @negated(%x: float32) -> float32 {{ negative(%x) }}
def @main(%x0: {VECTOR}, %weight: float32, num_input=1) {{
  let %total = ref(%weight);
"""
# Each pass finds work in this, and each copy needs the one before it.
SECTION = f"""
  let %a# = %x@ * (2f + 1f) + %weight;
  let %same# = %x@ * (2f + 1f);
  let %alias# = %same#;
  let %unused# = nn.dropout(%a#, rate=0.5f);
  let %scale# = fn (%v: {VECTOR}) {{ %v * ref_read(%total) - %alias# }};
  let %cell# = ref(@twice(@negated, sum(%a#)));
  let %maybe# = if (ref_read(%cell#) < %weight) {{ ref_write(%cell#, 0f); Some(%a#) }} else {{ None }};
  let %b# = match (%maybe#) {{ Some(%v) => %scale#(%v), None => %scale#(%x@) }};
  let %written# = ref_write(%total, ref_read(%total) + ref_read(%cell#));
  let %x# = qnn.dequantize(cast(%b#, dtype="int8"), 0.5f, 0, out_dtype="float32");
"""


def program(bindings):
    count = bindings // SECTION.count("let ")
    sections = [SECTION.replace("%x@", f"%x{i}").replace("#", str(i + 1)) for i in range(count)]
    return f"{HEAD}{''.join(sections)}  (%x{count}, ref_read(%total))\n}}"


def stages(bindings):
    text = program(bindings)
    module = parse(text)
    steps = {"check": check, "print": to_text, **PASSES}
    steps |= {"write LLVM IR": lambda module: write_program(module, Linker(0)), "compile": compile_module}
    return {"parse": functools.partial(parse, text)} | {
        name: functools.partial(step, module) for name, step in steps.items()
    }


def cpu_seconds(work):
    gc.collect()
    start = time.process_time()
    work()
    return time.process_time() - start


def peak_bytes(work):
    tracemalloc.start()
    work()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def main(bindings, rounds, names):
    small, large = stages(bindings), stages(GROWTH * bindings)
    if unknown := set(names) - set(small):
        sys.exit(f"no such stage: {', '.join(sorted(unknown))}. There are: {', '.join(small)}")
    worst = 0
    for name in names or small:
        small[name]()  # Fills the caches.
        timings = [(cpu_seconds(small[name]), cpu_seconds(large[name])) for _ in range(rounds)]
        seconds = [min(each) for each in zip(*timings, strict=True)]
        peaks = peak_bytes(small[name]), peak_bytes(large[name])
        slower, larger = seconds[1] / seconds[0], peaks[1] / peaks[0]
        worst = max(worst, slower, larger)
        print(
            f"{name:<22}time {slower:5.1f}x ({seconds[1]:5.2f} s)   memory {larger:5.1f}x "
            f"({peaks[1] / 1e6:5.1f} MB){'   ABOVE THE LIMIT' * (max(slower, larger) > LIMIT)}",
            flush=True,
        )
    return worst > LIMIT


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stages", nargs="*", metavar="STAGE", help="default: all")
    parser.add_argument("--bindings", type=int, default=1_000, help="of the smaller program")
    parser.add_argument("--rounds", type=int, default=2, help="the best time of so many counts")
    options = parser.parse_args()
    sys.exit(main(options.bindings, options.rounds, options.stages))
