"""In a module of its own, so that helper processes can import it."""

from dataclasses import dataclass

from epivane.models.sequence_network import SequenceNetwork


@dataclass(frozen=True, kw_only=True)
class Cold(SequenceNetwork):
    task: str  # a setting of its own, so that no process finds another task's rehearsal or simulations
