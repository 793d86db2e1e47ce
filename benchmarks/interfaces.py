"""CPU time of every way in: the commands, the Python functions, the fixture and `@given`, on each target.

    python benchmarks/interfaces.py [WORD...] [--nnsmith VENV] [--time S]

A row is run if its title has one of the words, or if none is given. Times include start-up and workers.
NNSmith 0.1.0 needs an environment of its own: `pip install nnsmith==0.1.0 torch z3-solver==4.12.2.0`.
"""

import argparse
import itertools
import json
import os
import re
import resource
import shlex
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path
from time import process_time

import networks
import scaling

import ircheck
from ircheck.generators import program_at
from ircheck.passes import PASSES
from ircheck.targets.kit.registry import load_format

TARGETS = ("relax", "relay", "onnxruntime", "torch-dynamo", "torch-aot", "torch-inductor")
# Each optimizer, and the suffix of the files that it reads.
OPTIMIZERS = {"relax.FoldConstant": "py", "onnx.onnxsim": "onnx"}
EXAMPLES = Path(__file__).parent.parent / "examples"
TESTS = """
from hypothesis import given, seed, settings

from ircheck import assert_sound
from ircheck.generators import PROFILES
from ircheck.generators.strategies import programs


def test_fixture(ircheck_fuzz):
    ircheck_fuzz(target={target!r}, programs={count}, seed={seed}, jobs=1)


@seed({seed})
@settings(deadline=None, max_examples={count}, database=None)
@given(programs(PROFILES[{profile!r}]))
def test_given(program):
    assert_sound(program, target={target!r})
"""


def timed(command):
    """CPU seconds, and how it ended."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, done


def command(words):
    seconds, done = timed([sys.executable, "-m", *shlex.split(words)])
    return f"{seconds:.1f} s, exit {done.returncode}"


def fuzz(options, seconds, seed):
    words = f"-m ircheck fuzz {options} --time {seconds} --seed {seed} --jobs 1 --json"
    used, done = timed([sys.executable, *shlex.split(words)])
    report = json.loads(done.stdout)
    return max(used, report["cpu_seconds"]), report


def campaign(options, seconds, seed):
    used, report = fuzz(options, seconds, seed)
    return f"{report['programs'] / used:.1f} programs per second, {len(report['findings'])} findings"


def under_pytest(test, target, seed):
    count, profile = (600, "default") if target is None else (40, re.sub("runtime|-.*", "", target))
    Path("test_speed.py").write_text(TESTS.format(target=target, count=count, seed=seed, profile=profile))
    seconds, done = timed([sys.executable, "-m", "pytest", f"test_speed.py::test_{test}"])
    return f"{count / seconds:.1f} programs per second, exit {done.returncode}"


def function(work):
    return f"{1000 * timeit.timeit(work, timer=process_time, number=1):.0f} ms"


def write_inputs():
    """One small program, one long one, and one with large tensors, also in the compilers' formats."""
    texts = {
        "small": (EXAMPLES / "cnn.rly").read_text(),
        "long": scaling.program(1000),
        "network": ircheck.to_text(networks.transformer().module()),
    }
    for size, text in texts.items():
        Path(f"{size}.rly").write_text(text)
    return list(texts)


def on_model(verb, size, optimizer):
    theirs, path = load_format(optimizer.partition(".")[0]), Path(f"{size}.{OPTIMIZERS[optimizer]}")
    theirs.write(theirs.export(ircheck.load(f"{size}.rly")), path)
    return command(f"ircheck {verb} {path} --passes {optimizer}")


def function_rows(size):
    module = ircheck.load(f"{size}.rly")
    text, optimized = ircheck.to_text(module), PASSES["dce"](PASSES["pe"](module))
    yield f"parse(), {size}", function, lambda: ircheck.parse(text)
    yield f"to_text(), {size}", function, lambda: ircheck.to_text(module)
    yield f"verify(), {size}", function, lambda: ircheck.verify(module, optimized)


def rows(seconds, seed):
    """Each is a title, a function that measures, and its arguments."""
    yield "--help", command, "ircheck --help"
    yield "generate, 200 programs", command, f"ircheck generate --programs 200 --seed {seed} --out corpus"
    yield "check, those 200 files", command, "ircheck check corpus"
    yield "prove", command, "ircheck prove"
    yield "rules, ours", command, "ircheck rules"
    yield "mutants, one", command, "ircheck mutants pe-debug-folded"
    for size in write_inputs():
        file = f"{size}.rly"
        yield f"run, {size}", command, f"ircheck run {file}"
        yield f"check, {size}", command, f"ircheck check {file}"
        yield f"opt, {size}", command, f"ircheck opt {file} --passes pe,dce"
        yield f"verify, {size}", command, f"ircheck verify {file} --passes pe,dce"
        yield f"reduce, {size}", command, f"ircheck reduce {file} --command 'grep -q nn.d'"
        yield from function_rows(size)
        for target in TARGETS if size != "long" else ():
            yield f"check, {size}, {target}", command, f"ircheck check {file} --target {target}"
        for optimizer in OPTIMIZERS if size != "long" else ():
            for verb in "check", "verify":
                yield f"{verb}, {size}, {optimizer}", on_model, verb, size, optimizer
    programs = [program_at(seed, index) for index in range(100)]
    for engine in "interp", "pe", "llvm":
        yield f"run(), 100 programs, {engine}", function, lambda engine=engine: run_all(programs, engine)
    yield "fuzz, our engines", campaign, "", seconds, seed
    yield "report", command, "ircheck report reports"
    for name in "dce", *OPTIMIZERS:
        yield f"fuzz, {name}", campaign, f"--passes {name}", seconds, seed
    for target in TARGETS:
        yield f"fuzz, {target}", campaign, f"--target {target}", seconds, seed
    for target in None, *TARGETS:
        for test in "fixture", "given":
            yield f"{test}, {target or 'our engines'}", under_pytest, test, target, seed


def run_all(programs, engine):
    for program in programs:
        try:
            ircheck.run(program.module, program.inputs[0], engine=engine)
        except (ircheck.Trap, ircheck.BudgetExhausted):
            continue


def against_nnsmith(venv, seconds, seed):
    """Both rates leave out start-up: each is the difference between a long run and a short one."""

    def nnsmith(seconds):
        options = "model.type=torch backend.type=torchjit mgen.max_nodes=16"
        with tempfile.TemporaryDirectory() as root:
            options += f" fuzz.time={seconds}s fuzz.seed={seed} fuzz.root={root}/out"
            # PyTorch's idle threads spin, which would be counted against NNSmith.
            fuzzer = ["env", "OMP_NUM_THREADS=1", venv / "bin" / "nnsmith.fuzz"]
            used, done = timed([*fuzzer, *options.split()])
        return used, int(re.search(r"Total (\d+) testcases", done.stdout + done.stderr)[1])

    nnsmith(1)  # Its first run lists the operators that the back end has.
    (start, first), (end, last) = nnsmith(1), nnsmith(seconds)
    theirs = (last - first) / (end - start)
    (start, first), (end, last) = fuzz("", 1, seed), fuzz("", seconds, seed)
    ours = (last["programs"] - first["programs"]) / (end - start)
    size = f"{last['mean_nodes']:.0f} nodes and {last['mean_operator_calls']:.1f} calls"
    return f"{ours / theirs:.1f} times: {ours:.1f} programs per second of {size}, against {theirs:.1f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("words", nargs="*", metavar="WORD")
    parser.add_argument("--nnsmith", type=lambda path: Path(path).absolute(), metavar="VENV")
    parser.add_argument("--time", type=int, default=60, help="seconds for each campaign")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    os.environ |= {"TOPHUB_LOCATION": "NONE", "ORT_DISABLE_TELEMETRY": "1"}
    beside = [("NNSmith", against_nnsmith, args.nnsmith, args.time, args.seed)] if args.nnsmith else []
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for title, measure, *arguments in itertools.chain(rows(args.time, args.seed), beside):
            if not args.words or any(word in title for word in args.words):
                print(f"{title:<40}{measure(*arguments)}", flush=True)


if __name__ == "__main__":
    main()
