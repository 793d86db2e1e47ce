"""`RNN`, `GRU` and `LSTM`: a cell that is scanned along time, in each direction."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from ircheck.ir import nodes as n
from ircheck.targets.interface import Unsupported
from ircheck.targets.kit.importing.expressions import as_dtype, entry, number, op, size_of
from ircheck.targets.kit.importing.formulas import add, clamp, less, multiply, subtract, where
from ircheck.targets.kit.importing.shaping import expand
from ircheck.targets.kit.importing.sized import SizedBlock, move_axis
from ircheck.targets.onnx.importing.control import scan
from ircheck.targets.onnx.importing.elementwise import ACTIVATIONS
from ircheck.targets.onnx.importing.schemas import OPSETS, schema_of
from ircheck.targets.onnx.importing.site import Converter, Site, fields


@dataclass(frozen=True, slots=True)
class _Cell:
    """One step in one direction. Each list has an entry for each gate."""

    site: Site
    block: SizedBlock
    # What the input adds to each gate, with its bias.
    fed: Sequence[n.Expr]
    weights: Sequence[n.Expr]
    biases: Sequence[n.Expr]
    peepholes: Sequence[n.Expr]
    activations: Sequence[Callable[[n.Expr], n.Expr]]

    def recalled(self, gate: int, hidden: n.Expr) -> n.Expr:
        return add(op("nn.dense", hidden, self.weights[gate]), self.biases[gate])

    def gate(self, gate: int, recalled: n.Expr, activation: int) -> n.Expr:
        total, limit = add(self.fed[gate], recalled), self.site.attrs.get("clip")
        total = self.block.share(total if limit is None else clamp(total, -limit, limit))
        return self.block.share(self.activations[activation](total))


def _rnn(cell: _Cell, hidden: n.Expr) -> list[n.Expr]:
    return [cell.gate(0, cell.recalled(0, hidden), 0)]


def _gru(cell: _Cell, hidden: n.Expr) -> list[n.Expr]:
    update, reset = (cell.gate(gate, cell.recalled(gate, hidden), 0) for gate in (0, 1))
    if cell.site.attrs["linear_before_reset"]:
        recalled = multiply(reset, cell.recalled(2, hidden))
    else:
        recalled = cell.recalled(2, multiply(reset, hidden))
    return [add(multiply(subtract(1, update), cell.gate(2, recalled, 1)), multiply(update, hidden))]


def _lstm(cell: _Cell, hidden: n.Expr, memory: n.Expr) -> list[n.Expr]:
    def peeping(gate: int, seen: n.Expr) -> n.Expr:
        recalled = cell.recalled(gate, hidden)
        return cell.gate(
            gate, add(recalled, multiply(cell.peepholes[gate], seen)) if cell.peepholes else recalled, 0
        )

    admit = peeping(0, memory)
    keep = subtract(1, admit) if cell.site.attrs["input_forget"] else peeping(2, memory)
    news = cell.gate(3, cell.recalled(3, hidden), 1)
    memory = cell.block.share(add(multiply(keep, memory), multiply(admit, news)))
    return [multiply(peeping(1, memory), cell.activations[2](memory)), memory]


def _activations(site: Site, names: Sequence[str]) -> Iterator[Callable[[n.Expr], n.Expr]]:
    """Each takes the next alpha and the next beta, if it has one."""
    pending = {key: iter(site.attrs.get(f"activation_{key}", ())) for key in ("alpha", "beta")}
    for name in names:
        if name not in ACTIVATIONS:
            raise Unsupported(f"{site.node.op_type} with the activation {name}")
        defaults = schema_of("", name, OPSETS[-1]).defaults
        attrs = {key: next(pending.get(key, iter(())), value) for key, value in defaults.items()}
        yield lambda x, name=name, attrs=attrs: ACTIVATIONS[name](x, attrs)  # type: ignore[misc]


def _recurrent(advance: Callable[..., list[n.Expr]], gates: int, states: int, *usual: str) -> Converter:
    def one_way(
        site: Site, way: int, backward: bool, activations: Sequence[Callable[[n.Expr], n.Expr]]
    ) -> list[n.Expr]:
        """Each hidden state, and then the last states."""
        block, batch_axis = site.block, 0 if site.attrs.get("layout") else 1

        def parts(inner: SizedBlock, x: n.Expr, count: int, axis: int = 0) -> list[n.Expr]:
            return fields(inner, op("split", x, indices_or_sections=count, axis=axis), count)

        def turned(x: n.Expr) -> n.Expr:
            return op("reverse", x, axis=0) if backward else x

        x, lengths = block.share(move_axis(site[0], batch_axis, 1)), site.get(4)
        zeros = block.share(block.full(number(0, site.dtype), [size_of(x, 1), size_of(site[2], 2)]))
        start = [
            op("take", site[at], number(way), axis=1 - batch_axis) if site.get(at) else zeros
            for at in range(5, 5 + states)
        ]
        inward, weights = block.share(entry(site[1], way)), parts(block, entry(site[2], way), gates)
        biases = (
            parts(block, entry(site[3], way), 2 * gates)
            if site.get(3)
            else [number(0, site.dtype)] * 2 * gates
        )
        peepholes = parts(block, entry(site[7], way), 3) if site.get(7) else []

        def step(inner: SizedBlock, _: n.Expr, args: Sequence[n.Expr]) -> list[n.Expr]:
            *old, row, time = args
            fed = list(map(add, parts(inner, op("nn.dense", row, inward), gates, 1), biases))
            cell = _Cell(site, inner, fed, weights, biases[gates:], peepholes, activations)
            new = [inner.share(each) for each in advance(cell, *old)]
            if lengths is None:
                return [*new, new[0]]
            live = inner.share(expand(less(time, as_dtype(lengths, "int64")), 1))
            return [*[where(live, *pair) for pair in zip(new, old, strict=True)], where(live, new[0], 0)]

        *last, every = scan(block, start, [turned(x), turned(block.count_up(size_of(x, 0)))], step)
        return [turned(every), *last]

    def converter(site: Site) -> list[n.Expr]:
        ways = {"forward": [False], "reverse": [True], "bidirectional": [False, True]}[
            site.attrs["direction"]
        ]
        activations = list(_activations(site, site.attrs.get("activations") or usual * len(ways)))
        results = [
            one_way(site, way, backward, activations[way * len(usual) :]) for way, backward in enumerate(ways)
        ]
        every, *last = (op("stack", n.Tuple(each), axis=-3) for each in zip(*results, strict=True))
        return [move_axis(each, -2, 0) if site.attrs.get("layout") else each for each in (every, *last)]

    return converter


RECURRENT: dict[str, Converter] = {
    "GRU": _recurrent(_gru, 3, 1, "Sigmoid", "Tanh"),
    "LSTM": _recurrent(_lstm, 4, 2, "Sigmoid", "Tanh", "Tanh"),
    "RNN": _recurrent(_rnn, 1, 1, "Tanh"),
}
