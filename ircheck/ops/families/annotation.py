"""Operators that say something about a value and give it back unchanged."""

from ircheck.ir.attrs import VirtualDevice
from ircheck.ir.dtypes import DTYPES
from ircheck.ops.attributes import FLAG, Attribute, Kind
from ircheck.ops.declaration import Operator, Pick, Wanted, declare

DEVICE = Kind("a virtual device", lambda value: isinstance(value, VirtualDevice))


def _annotation(name: str, summary: str, *attributes: Attribute, effectful: bool = False) -> None:
    picked = {each.name: VirtualDevice() for each in attributes if each.kind is DEVICE}
    declare(
        Operator(
            name=name,
            family="annotation",
            summary=summary,
            arguments=("x",),
            dtypes=DTYPES,
            attributes=attributes,
            rule=lambda checks, operands, attrs: operands[0],
            reference=lambda operands, attrs: operands[0],
            compute=lambda domain, operands, attrs, shape: operands[0],
            pick=lambda choose, seed: Pick((Wanted(seed),), picked),
            transparent=True,
            effectful=effectful,
        )
    )


_annotation(
    "debug", "Shows x to the `debug` hook. Its arguments are part of a run's behaviour.", effectful=True
)
_annotation(
    "on_device",
    "Places x on one of the module's virtual devices. Every device is the CPU here.",
    Attribute("virtual_device", DEVICE),
    Attribute("constrain_result", FLAG, False),
    Attribute("constrain_body", FLAG, True),
)
