"""How PyTorch spells each of our operators, and which calls it cannot say.

A spelling gets the writer, our call and the code of its operands, and gives one Python expression. It may use
an operand twice, and call any helper in `exporting/helpers.toml`.
"""

from ircheck.ir import nodes as n
from ircheck.targets.kit.spelling import Spellings
from ircheck.targets.torch.spellings.arithmetic import ARITHMETIC
from ircheck.targets.torch.spellings.networks import NETWORKS
from ircheck.targets.torch.spellings.reductions import REDUCTIONS
from ircheck.targets.torch.spellings.shaping import SHAPING

SPELLINGS = Spellings({**ARITHMETIC, **NETWORKS, **REDUCTIONS, **SHAPING})


def can_say(call: n.OpCall) -> bool:
    return SPELLINGS.can_say(call)
