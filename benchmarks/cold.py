"""A network that pays for its own rehearsal in each task of a benchmark."""

from dataclasses import dataclass

from epivane.models.sequence_network import SequenceNetwork


@dataclass(frozen=True, kw_only=True)
class Cold(SequenceNetwork):
    task: str  # a setting of its own, so that no process finds another task's rehearsal or simulations
