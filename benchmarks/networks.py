"""What it costs to judge a real network, as ratios of CPU time to the same network in plain NumPy.

Run it with OPENBLAS_NUM_THREADS=1. Each layer below is written twice: as text, and on float32 arrays.
"""

import math
import time
import timeit
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ircheck.interpreter import interpret
from ircheck.ir import Array, Module, TensorType
from ircheck.ir.runs import DEFAULT_BUDGET, Returned, Run
from ircheck.llvm import compile_module
from ircheck.ops.evaluate import remembered_results
from ircheck.oracles.hazards import hazards_met
from ircheck.oracles.intervals import Bounds, bound_run
from ircheck.text import parse


class Node(NamedTuple):
    name: str
    value: Array


class Network:
    def __init__(self) -> None:
        self.random = np.random.default_rng(0)
        self.params: list[Node] = []
        self.lines: list[str] = []
        self.steps: list[tuple[str, Callable[..., Array], list[str]]] = []

    def param(self, *shape: int, scale: float = 1, mean: float = 0) -> Node:
        value = np.float32(self.random.normal(mean, scale, shape))
        self.params.append(Node(f"%p{len(self.params)}", value))
        return self.params[-1]

    def layer(self, text: str, plain: Callable[..., Array], *operands: Node) -> Node:
        name, names = f"%v{len(self.lines)}", [each.name for each in operands]
        self.lines.append(f"let {name} = {text.format(*names)};")
        self.steps.append((name, plain, names))
        return Node(name, plain(*[each.value for each in operands]))

    def module(self) -> Module:
        params = ", ".join(f"{name}: {TensorType(value.shape, 'float32')}" for name, value in self.params)
        return parse(f"def @main({params}) {{ {' '.join(self.lines)} {self.steps[-1][0]} }}")

    def plain(self) -> Array:
        values = dict(self.params)
        for name, function, operands in self.steps:
            values[name] = function(*[values[each] for each in operands])
        return values[name]

    def add(self, x: Node, y: Node) -> Node:
        return self.layer("{} + {}", np.add, x, y)

    def relu(self, x: Node) -> Node:
        return self.layer("nn.relu({})", lambda x: np.maximum(x, 0), x)

    def dense(self, x: Node, units: int) -> Node:
        inputs = x.value.shape[-1]
        w, b = self.param(units, inputs, scale=inputs**-0.5), self.param(units, scale=0.1)
        return self.layer("nn.dense({}, {}) + {}", lambda x, w, b: x @ w.T + b, x, w, b)

    def convolution(self, x: Node, outputs: int, taps: int, stride: int = 1) -> Node:
        """With its batch norm."""
        inputs = x.value.shape[1]

        def convolve(x: Array, w: Array) -> Array:
            seen = windows(x, taps, stride, 0)[0].transpose(0, 3, 4, 1, 2)
            return (w.reshape(outputs, -1) @ seen.reshape(w[0].size, -1)).reshape(1, -1, *seen.shape[3:])

        def normalize(x: Array, *vectors: Array) -> Array:
            gamma, beta, mean, variance = (each[:, None, None] for each in vectors)
            return (x - mean) / np.sqrt(variance + 1e-5) * gamma + beta

        w = self.param(outputs, inputs, taps, taps, scale=(inputs * taps * taps) ** -0.5)
        text = f"nn.conv2d({{}}, {{}}, strides=[{stride}, {stride}], padding=[{taps // 2}])"
        vectors = [self.param(outputs, scale=0.1, mean=mean) for mean in (1, 0, 0, 1)]
        return self.layer(
            "nn.batch_norm({}, {}, {}, {}, {}).0", normalize, self.layer(text, convolve, x, w), *vectors
        )

    def block(self, x: Node, channels: int, stride: int = 1) -> Node:
        y = self.convolution(self.relu(self.convolution(x, channels, 3, stride)), channels, 3)
        return self.relu(self.add(y, x if stride == 1 else self.convolution(x, channels, 1, stride)))

    def layer_norm(self, x: Node) -> Node:
        def plain(x: Array, gamma: Array, beta: Array) -> Array:
            return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5) * gamma + beta

        vectors = [self.param(x.value.shape[-1], scale=0.1, mean=mean) for mean in (1, 0)]
        return self.layer("nn.layer_norm({}, {}, {})", plain, x, *vectors)

    def attention(self, x: Node, heads: int) -> Node:
        tokens, width = x.value.shape
        scale = (width // heads) ** -0.5

        def plain(q: Array, k: Array, v: Array) -> Array:
            scores = q @ k.swapaxes(1, 2) * scale
            weights = np.exp(scores - scores.max(-1, keepdims=True))
            return (weights / weights.sum(-1, keepdims=True) @ v).swapaxes(0, 1).reshape(tokens, width)

        split = f"transpose(reshape({{}}, newshape=[{tokens}, {heads}, -1]), axes=[1, 0, 2])"
        parts = [
            self.layer(split, lambda x: x.reshape(tokens, heads, -1).swapaxes(0, 1), self.dense(x, width))
            for _ in "qkv"
        ]
        mixed = f"nn.batch_matmul(nn.softmax(nn.batch_matmul({{}}, {{}}, transpose_b=True) * {scale}f), {{}})"
        joined = f"reshape(transpose({mixed}, axes=[1, 0, 2]), newshape=[{tokens}, {width}])"
        return self.dense(self.layer(joined, plain, *parts), width)

    def gelu(self, x: Node) -> Node:
        """In the form with `tanh`, since NumPy has no `erf`."""
        text = "0.5f * {0} * (1f + tanh(0.7978846f * ({0} + 0.044715f * {0} * {0} * {0})))"
        return self.layer(text, lambda x: 0.5 * x * (1 + np.tanh(0.7978846 * (x + 0.044715 * x * x * x))), x)


def windows(x: Array, taps: int, stride: int, padding: float) -> Array:
    padded = np.pad(x, [(0, 0), (0, 0), (taps // 2,) * 2, (taps // 2,) * 2], constant_values=padding)
    return sliding_window_view(padded, (taps, taps), (2, 3))[:, :, ::stride, ::stride]


def resnet_block() -> Network:
    net = Network()
    net.block(net.param(1, 64, 56, 56), 64)
    return net


def resnet_18(side: int = 224, width: int = 64) -> Network:
    def pool(x: Array) -> Array:
        seen = windows(x, 3, 2, -math.inf)
        return np.maximum.reduce([seen[..., row, column] for row in range(3) for column in range(3)])

    net = Network()
    x = net.relu(net.convolution(net.param(1, 3, side, side), width, 7, 2))
    x = net.layer("nn.max_pool2d({}, pool_size=[3, 3], strides=[2, 2], padding=[1])", pool, x)
    for stage in range(4):
        x = net.block(net.block(x, width << stage, 2 if stage else 1), width << stage)
    net.dense(net.layer("mean({}, axis=[2, 3])", lambda x: x.mean((2, 3)), x), 1000)
    return net


def transformer(tokens: int = 128, width: int = 384, heads: int = 12) -> Network:
    """By default, of MiniLM's size."""
    net = Network()
    x = net.layer_norm(net.param(tokens, width))
    for _ in range(6):
        x = net.layer_norm(net.add(x, net.attention(x, heads)))
        x = net.layer_norm(net.add(x, net.dense(net.gelu(net.dense(x, 4 * width)), width)))
    return net


def cpu_seconds(work: Callable[[], object]) -> float:
    return min(timeit.repeat(work, timer=time.process_time, repeat=3, number=1))


def measure(title: str, net: Network) -> None:
    module, args = net.module(), [each.value for each in net.params]

    def judge() -> Bounds:
        with remembered_results():
            interpret(module, args)
            hazards_met(module, args, DEFAULT_BUDGET)
            bounds = bound_run(module, args, DEFAULT_BUDGET)
        assert isinstance(bounds, Bounds)
        return bounds

    bounds, native = judge(), compile_module(module)
    result = bounds.run.result()
    assert isinstance(result, np.ndarray)
    assert bounds.outside(Run(Returned(net.plain()))) is None
    assert bounds.outside(native(args)) is None
    plain = cpu_seconds(net.plain)
    alone, judged, llvm = (
        cpu_seconds(each) / plain for each in (lambda: interpret(module, args), judge, lambda: native(args))
    )
    print(
        f"{title}: NumPy {plain * 1e3:.0f} ms; the interpreter {alone:.1f}x, with hazards and intervals "
        f"{judged:.1f}x; LLVM {llvm:.0f}x. Intervals reach {bounds.reach(result).max() / result.std():.1e} "
        f"of the result's spread; NumPy is off by {np.abs(net.plain() - result).max() / result.std():.1e}"
    )


def main() -> None:
    measure("ResNet block", resnet_block())
    measure("ResNet-18", resnet_18())
    measure("MiniLM-sized transformer", transformer())


if __name__ == "__main__":
    main()
