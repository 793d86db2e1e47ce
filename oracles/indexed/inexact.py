"""What may be assumed of an operator whose reference rounds floats otherwise than its `compute` says."""

from collections.abc import Hashable
from dataclasses import replace

from ircheck.ir.attrs import Attrs
from ircheck.ops.declaration import Operator
from ircheck.oracles.indexed.elements import from_index
from ircheck.oracles.indexed.facts import Facts
from ircheck.oracles.indexed.polynomials import ONE, Poly
from ircheck.oracles.indexed.structure import Node

# An element of these depends only on the terms of their `compute`, in order. So does any elementwise one.
_BY_LANE = ("nn.softmax", "nn.log_softmax", "nn.layer_norm")
# These go to BLAS when they are large, so the result's shape and the element's place in it count too.
_PRODUCTS = ("nn.dense", "nn.matmul", "nn.batch_matmul")
_CONVOLUTIONS = ("nn.conv1d", "nn.conv2d")


def family_of(operator: Operator, attrs: Attrs) -> Hashable:
    """Calls of one family round alike. With None, only calls on equal operands are known to agree."""
    if operator.name in _PRODUCTS:
        return _PRODUCTS
    if operator.name in _CONVOLUTIONS:
        return operator, attrs["groups"]
    if operator.name in _BY_LANE:
        return operator
    return (operator, attrs) if operator.scalar else None


def rounded(facts: Facts, operator: Operator, attrs: Attrs, node: Node) -> Node:
    """The result of a call, from what its `compute` gave with no float step given a meaning."""
    family = family_of(operator, attrs)
    if family is None or node.body is None:
        return Node(node.dtype, node.shape)
    axes: list[tuple[Poly, Poly]] = []
    if operator.name in _PRODUCTS:
        axes = [(ONE, ONE - 1), *zip(node.shape, node.index, strict=True)][-3:]
    elif operator.name in _CONVOLUTIONS:
        by_letter = dict(zip(attrs["data_layout"], zip(node.shape, node.index, strict=True), strict=True))
        axes = [by_letter[letter] for letter in sorted(by_letter)]
    where = [from_index(facts, poly) for axis in axes for poly in axis]
    # This also keeps an element apart from the wider number that was rounded to it.
    return replace(
        node, body=facts.terms.make("inexact", node.dtype, (*where, node.body), (family, "result"))
    )
