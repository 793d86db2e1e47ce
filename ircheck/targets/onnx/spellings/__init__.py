"""How ONNX spells each of our operators. This imports without ONNX.

Each spelling gets the writer `W`, our call and its operands. It asks the writer which of its ways to take.
"""

from ircheck.targets.kit.spelling import Spellings
from ircheck.targets.onnx.spellings.elementwise import ELEMENTWISE
from ircheck.targets.onnx.spellings.indexing import INDEXING
from ircheck.targets.onnx.spellings.networks import NETWORKS
from ircheck.targets.onnx.spellings.reductions import REDUCTIONS
from ircheck.targets.onnx.spellings.shaping import SHAPING
from ircheck.targets.onnx.spellings.windows import WINDOWS

SPELLINGS = Spellings(ELEMENTWISE | SHAPING | INDEXING | REDUCTIONS | NETWORKS | WINDOWS)
