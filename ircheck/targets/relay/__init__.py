"""TVM 0.19's Relay: its interpreter, virtual machine and passes, in the user's own TVM environment."""

from ircheck.targets.kit import Registration
from ircheck.targets.relay.dialect import DIALECT

REGISTRATION = Registration("relay", DIALECT, "ircheck.targets.relay.format:load", options=("relay_python",))
