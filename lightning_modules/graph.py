"""Residual gated graph convolutions: equations 13 and 14 of Li, Wang and Ma (2022)."""

import torch
from torch import Tensor, nn

from lightning_modules.layers import Linear, Members, Normalisation

_EPSILON = 1e-6


def chain(nodes: int) -> Tensor:
    """Edges (2, edges), as receivers i over senders j, that join each node to the next and back."""
    return _both_ways(torch.arange(1, nodes), torch.arange(nodes - 1))


def star(nodes: int) -> Tensor:
    """Edges that join node 0 to each other node and back."""
    return _both_ways(torch.zeros(nodes - 1, dtype=torch.long), torch.arange(1, nodes))


def _both_ways(receivers: Tensor, senders: Tensor) -> Tensor:
    return torch.stack([torch.cat([receivers, senders]), torch.cat([senders, receivers])])


class GatedGraphLayer(nn.Module):
    """Nodes x and edges e, both (members, nodes or edges, windows, width), become

        x_i + relu(BN(W1 x_i + Σ_j η_ij W2 x_j)),   η_ij = sigmoid(e_ij) / (Σ_k sigmoid(e_ik) + ε),
        e_ij + relu(BN(W3 e_ij + W4 x_i + W5 x_j)).

    Equation 14 prints x_i twice; the second must be x_j, or an edge would know only one of its ends.
    The last layer's edges would feed nothing, so it leaves them as they are.
    """

    def __init__(self, members: Members, width: int, is_last: bool) -> None:
        super().__init__()
        self.is_last = is_last
        self.own, self.message = Linear(members, width, width), Linear(members, width, width)
        self.node_norm = Normalisation(members, width, over_batch=True)
        if not is_last:
            self.edge, self.receiver, self.sender = (Linear(members, width, width) for _ in range(3))
            self.edge_norm = Normalisation(members, width, over_batch=True)

    def forward(self, nodes: Tensor, edges: Tensor, ends: Tensor) -> tuple[Tensor, Tensor]:
        receivers, senders = ends
        gates, nothing = edges.sigmoid(), torch.zeros_like(nodes)
        received = nothing.index_add(1, receivers, gates * self.message(nodes).index_select(1, senders))
        received = received / (nothing.index_add(1, receivers, gates) + _EPSILON)
        if not self.is_last:
            joined = self.receiver(nodes).index_select(1, receivers) + self.sender(nodes).index_select(1, senders)
            edges = edges + self.edge_norm(self.edge(edges) + joined).relu()
        return nodes + self.node_norm(self.own(nodes) + received).relu(), edges


class GatedGraph(nn.Module):
    ends: Tensor

    def __init__(self, members: Members, ends: Tensor, edge_features: int, width: int, layers: int) -> None:
        super().__init__()
        self.register_buffer("ends", ends, persistent=False)
        self.embed_edges = Linear(members, edge_features, width)
        self.layers = nn.ModuleList(GatedGraphLayer(members, width, layer == layers - 1) for layer in range(layers))

    def forward(self, nodes: Tensor, edge_features: Tensor) -> Tensor:
        """(members, windows, nodes, width) and (members, windows, edges, features) -> new nodes."""
        nodes, edges = nodes.transpose(1, 2).contiguous(), self.embed_edges(edge_features.transpose(1, 2))
        for layer in self.layers:
            nodes, edges = layer(nodes, edges, self.ends)
        return nodes.transpose(1, 2)
