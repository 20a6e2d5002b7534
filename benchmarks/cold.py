"""A network that pays for its own rehearsal in each run of a benchmark."""

from dataclasses import dataclass

from epivane.models.sequence_network import SequenceNetwork


@dataclass(frozen=True, kw_only=True)
class Cold(SequenceNetwork):
    run: int  # a setting of its own, so that no process finds another run's rehearsal or simulations
