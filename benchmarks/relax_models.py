"""Times `ircheck check` on Relax networks of real size. Times are CPU-seconds, workers included."""

import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import tvm
from tvm import relax
from tvm.relax import op

_LAYOUT = ["--passes", "relax.DecomposeOpsForInference,relax.ConvertLayout"]


class Network:
    """Every weight is a parameter of `main`."""

    def __init__(self) -> None:
        self.builder = relax.BlockBuilder()
        self.params: list[relax.Var] = []

    def param(self, *shape: object) -> relax.Var:
        self.params.append(relax.Var(f"p{len(self.params)}", relax.TensorType(shape, "float32")))
        return self.params[-1]

    def convolution(self, x: relax.Expr, outputs: int, taps: int, stride: int = 1) -> relax.Expr:
        """With its batch norm."""
        x = self.builder.emit(x)
        weight = self.param(outputs, x.ty.shape[1], taps, taps)
        y = op.nn.conv2d(x, weight, strides=stride, padding=taps // 2)
        gamma, beta, mean, spread = (self.param(outputs) for _ in range(4))
        return op.nn.batch_norm(y, gamma, beta, mean, op.abs(spread), axis=1, training=False)[0]

    def block(self, x: relax.Expr, channels: int, stride: int = 1) -> relax.Expr:
        x = self.builder.emit(x)
        y = self.convolution(op.nn.relu(self.convolution(x, channels, 3, stride)), channels, 3)
        return op.nn.relu(op.add(y, x if stride == 1 else self.convolution(x, channels, 1, stride)))


def resnet_block(net: Network) -> relax.Expr:
    return net.block(net.param(1, 64, 56, 56), 64)


def resnet_18(net: Network) -> relax.Expr:
    x = op.nn.max_pool2d(op.nn.relu(net.convolution(net.param(1, 3, 224, 224), 64, 7, 2)), 3, 2, 1)
    for stage in range(4):
        x = net.block(net.block(x, 64 << stage, 2 if stage else 1), 64 << stage)
    return op.linear(op.mean(x, [2, 3]), net.param(1000, 512), net.param(1000))


def decoder_block(net: Network, width: int = 768, heads: int = 12) -> relax.Expr:
    emit, length = net.builder.emit, tvm.tirx.Var("n", "int64")
    x = net.param(1, length, width)
    normal = emit(op.nn.rms_norm(x, net.param(width), axes=[-1]))
    q, k, v = (
        op.reshape(op.linear(normal, net.param(width, width)), (1, length, heads, width // heads))
        for _ in "qkv"
    )
    mixed = op.reshape(op.nn.attention(q, k, v, causal_mask="TopLeft"), (1, length, width))
    x = emit(op.add(x, op.linear(mixed, net.param(width, width))))
    hidden = op.linear(op.nn.rms_norm(x, net.param(width), axes=[-1]), net.param(4 * width, width))
    return op.add(x, op.linear(op.nn.gelu(hidden), net.param(width, 4 * width)))


def measure(make: Callable[[Network], relax.Expr], options: list[str]) -> None:
    net = Network()
    with net.builder.function("main"):
        with net.builder.dataflow():
            result = net.builder.emit_output(make(net))
        net.builder.emit_func_output(result, net.params)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"{make.__name__}.json")
        path.write_text(tvm.ir.save_json(net.builder.get()))
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run([sys.executable, "-m", "ircheck", "check", path, *options], check=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"{make.__name__}: {after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime:.1f} s")


if __name__ == "__main__":
    measure(resnet_block, _LAYOUT)
    measure(resnet_18, _LAYOUT)
    measure(decoder_block, ["--target", "relax"])
