"""Times a campaign on each ONNX tool up to its first wrong result.

    python benchmarks/onnx_first_wrong.py [SEEDS]

Times are CPU-seconds, from the start of the process, with its worker and with reducing.
A campaign gives up after 4,000 programs, so that a busy machine does not cut it short.
"""

import math
import os
import signal
import statistics
import subprocess
import sys
import tempfile

TOOLS = {
    "onnxruntime": ("--target", "onnxruntime"),
    **{name: ("--passes", f"onnx.{name}") for name in ("onnxscript", "onnxslim", "onnxoptimizer", "onnxsim")},
}


def first_wrong(tool: str, seed: int) -> float:
    """Infinite if there is none."""
    command = [
        sys.executable,
        "-m",
        "ircheck",
        "fuzz",
        *TOOLS[tool],
        "--programs=4000",
        "--jobs=1",
        f"--seed={seed}",
    ]
    with tempfile.TemporaryDirectory() as folder:
        process = subprocess.Popen(
            command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        )
        assert process.stderr
        found = any(line.startswith("found ") and ": wrong-result" in line for line in process.stderr)
        os.kill(process.pid, signal.SIGINT)
        process.stderr.read()
        usage = os.wait4(process.pid, 0)[2]
    return usage.ru_utime + usage.ru_stime if found else math.inf


if __name__ == "__main__":
    # In the background, a shell ignores the signal, and the campaigns would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    seeds = range(1, 1 + (int(sys.argv[1]) if sys.argv[1:] else 3))
    for tool in TOOLS:
        times = [first_wrong(tool, seed) for seed in seeds]
        print(
            f"{tool}: median {statistics.median(times):.0f} of {[round(each, 1) for each in times]}",
            flush=True,
        )
