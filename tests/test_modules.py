"""The networks' mathematics, against values worked by hand and against torch's own layers."""

import math

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from torch import nn

from epivane.models import published
from epivane.models.architectures import Recurrent, Transformer
from epivane.models.catalog import MODELS
from epivane.models.regression import Examples, Plan, regress
from epivane.models.sequence_network import SequenceNetwork
from lightning_modules.attention import EncoderLayer, dynamic_encoding, sinusoidal_encoding
from lightning_modules.cells import IndRNNCell, LSTMCell, hard_sigmoid
from lightning_modules.convolutional import max_pool
from lightning_modules.graph import GatedGraphLayer, chain, star
from lightning_modules.heads import Layout
from lightning_modules.layers import Convolution, Dropout, Members
from lightning_modules.losses import percentage_loss, squared_loss
from lightning_modules.schedule import Schedule

ARCHITECTURES = {name: model.architecture for name, model in MODELS.items() if isinstance(model, SequenceNetwork)}


@pytest.fixture
def no_gradients():
    with torch.no_grad():
        yield


def noise(*shape):
    return torch.randn(*shape, generator=torch.Generator().manual_seed(1))


def randomised(module):
    random = torch.Generator().manual_seed(2)
    for parameter in module.parameters():
        parameter.data.normal_(0, 0.4, generator=random)
    return module


def sine_examples(window=6, length=12.5):
    values = 0.5 + 0.4 * np.sin(2 * np.pi * np.arange(160) / length)
    windows = np.lib.stride_tricks.sliding_window_view(values, window + 1)
    return Examples(windows[:, :-1, None], windows[:, -1])


@pytest.mark.parametrize("bidirectional", [False, True])
@pytest.mark.parametrize(("cell", "theirs"), [("rnn", nn.RNN), ("lstm", nn.LSTM), ("gru", nn.GRU)])
def test_two_layers_match_torchs_own_for_each_member(cell, theirs, bidirectional, no_gradients):
    ours = randomised(Recurrent(cell, (5, 5), bidirectional).build(Layout(Members([0, 1]), 7, 3))).eval()
    inputs = noise(2, 4, 7, 3)
    blocks = [0, 1, 3, 2] if cell == "lstm" else slice(None)  # torch has g before o

    def reordered(weights):
        return weights.unflatten(-1, (-1, 5))[..., blocks, :].flatten(-2)

    for member in range(2):
        reference = theirs(3, 5, 2, batch_first=True, bidirectional=bidirectional)
        for own, (from_input, from_state, bias, second_bias) in zip(ours.cells, reference.all_weights, strict=True):
            from_input.copy_(reordered(own.input.weight[member]).T)
            from_state.copy_(reordered(own.recurrent[member]).T)
            bias.copy_(reordered(own.input.bias[member, 0]))
            second_bias.zero_()
        sequence, last = reference(inputs[member])
        last = (last[0] if cell == "lstm" else last)[-1 - bidirectional :]
        assert_allclose(ours.activations(inputs)[-1][member], sequence, atol=1e-5)
        assert_allclose(ours.encode(inputs)[member], torch.cat(list(last), dim=-1), atol=1e-5)


def test_indrnn_by_hand(no_gradients):
    cell = IndRNNCell(Members([0]), 1, 2, 3, "sigmoid", "tanh")
    cell.input.weight.copy_(torch.tensor([[[1.0, -1.0]]]))
    cell.input.bias.copy_(torch.tensor([[[0.0, 3.0]]]))
    cell.recurrent.copy_(torch.tensor([[[0.5, -1.0]]]))
    outputs = cell(torch.tensor([2.0, -4.0, 1.0]).reshape(1, 3, 1, 1))
    assert_allclose(outputs[0, :, 0], [[2, 1], [0, 6], [1, 0]])


def test_training_holds_the_indrnns_recurrent_weights_to_their_bound():
    inputs = np.zeros((4, 10, 1))
    inputs[:, 0, 0] = [1, 2, 3, 4]
    wants_the_oldest_enlarged = Examples(inputs, 1e6 * inputs[:, 0, 0])
    plan = Plan(Schedule("mse", 0.1), None, steps=60)
    [network] = regress(Recurrent("indrnn", (8,)), [wants_the_oldest_enlarged], plan, 0)
    assert np.abs(network.weights["cells.0.recurrent"]).max() == pytest.approx(2 ** (1 / 10))


def test_an_lstm_with_hard_sigmoid_gates_by_hand(no_gradients):
    assert_allclose(hard_sigmoid(torch.tensor([-3.0, -1.0, 0.0, 2.0, 2.5])), [0, 0.3, 0.5, 0.9, 1], atol=1e-7)
    cell = LSTMCell(Members([0]), 1, 1, 2, "hard-sigmoid", "tanh")
    cell.input.weight.copy_(torch.tensor([[[1.0, -1.0, 3.0, 0.5]]]))
    cell.input.bias.zero_()
    cell.recurrent.copy_(torch.tensor([[[0.0, 0.0, 0.0, 1.0]]]))
    memory = 0.7 * math.tanh(0.5)  # the gates are 0.7, 0.3 and 1
    first = math.tanh(memory)
    second = math.tanh(0.3 * memory + 0.7 * math.tanh(0.5 + first))
    assert_allclose(cell(torch.ones(1, 2, 1, 1)).flatten(), [first, second], rtol=1e-6)


def test_a_convolution_matches_torchs_own_and_pooling_keeps_an_odd_step(no_gradients):
    layer, inputs = randomised(Convolution(Members([0]), 2, 4)), noise(1, 3, 6, 2)
    kernel = layer.taps.weight[0].unflatten(0, (3, 2)).permute(2, 1, 0)
    expected = nn.functional.conv1d(inputs[0].transpose(1, 2), kernel, layer.taps.bias[0, 0], padding=1)
    assert_allclose(layer(inputs)[0], expected.transpose(1, 2), atol=1e-5)
    assert max_pool(torch.tensor([-1.0, 5, 2, 3, 4]).reshape(1, 1, 5, 1)).flatten().tolist() == [-1, 5, 4]


def test_dropout_keeps_the_mean_and_stops_outside_training():
    layer, inputs = Dropout(Members([0]), 0.3), torch.ones(1, 20_000)
    assert (layer(inputs) == 0).float().mean() == pytest.approx(0.3, abs=0.01)
    assert layer(inputs).mean() == pytest.approx(1, abs=0.02)
    assert_array_equal(layer.eval()(inputs), inputs)


def test_positional_encodings_by_hand():
    assert_allclose(sinusoidal_encoding(3, 4)[2], [math.sin(2), math.cos(2), math.sin(0.02), math.cos(0.02)], atol=1e-6)
    # With d = 8 and N = 16: N^(1/4) = 2, so ω is 1/8 × 14 + 1/4 = 2 for i < 3, 4/8 × 14 + 1/4 for i = 3, then 16.
    expected = [
        math.sin(5 * 0.1 + 2 * math.pi / 2),
        math.cos(5 * 0.01 + 2 * math.pi / 4),
        math.sin(5 * 0.001 + 2 * math.pi / (7.25 * 3)),
        math.cos(5 * 0.0001 + 2 * math.pi / 64),
    ]
    assert_allclose(dynamic_encoding(16, 8)[5, :4], expected, atol=1e-6)


def test_the_plain_encoder_layer_matches_torchs_own(no_gradients):
    ours, inputs = randomised(EncoderLayer(Members([0]), 8, 2, 16, tanh=False)), noise(1, 3, 5, 8)
    theirs = nn.TransformerEncoderLayer(8, 2, 16, dropout=0, batch_first=True)
    projections = (ours.attention.query, ours.attention.key, ours.attention.value)
    theirs.self_attn.in_proj_weight.copy_(torch.cat([each.weight[0].T for each in projections]))
    theirs.self_attn.in_proj_bias.copy_(torch.cat([each.bias[0, 0] for each in projections]))
    for own, other in (
        (ours.attention.output, theirs.self_attn.out_proj),
        (ours.feed_forward[0], theirs.linear1),
        (ours.feed_forward[2], theirs.linear2),
        (ours.after_attention, theirs.norm1),
        (ours.after_feed_forward, theirs.norm2),
    ):
        other.weight.copy_(own.weight[0].t())
        other.bias.copy_(own.bias.flatten())
    assert_allclose(ours(inputs, None)[0], theirs(inputs[0]), atol=1e-5)


def linear(layer, vectors):
    return vectors @ layer.weight[0].numpy() + layer.bias[0, 0].numpy()


def test_lis_encoder_layer_follows_equations_4_to_11(no_gradients):
    layer, inputs = randomised(EncoderLayer(Members([0]), 8, 2, 16, tanh=True)), noise(1, 1, 5, 8)
    nodes, positions, attention = inputs[0, 0].numpy(), dynamic_encoding(5, 8), layer.attention
    queries = linear(attention.query, nodes) + positions.numpy()
    keys, values = linear(attention.key, nodes), linear(attention.value, nodes)
    heads = []
    for head in (slice(0, 4), slice(4, 8)):
        weights = np.exp(queries[:, head] @ keys[:, head].T / 2)
        heads.append(weights / weights.sum(axis=1, keepdims=True) @ values[:, head])
    attended = np.tanh(nodes + linear(attention.output, np.hstack(heads)))
    expected = np.tanh(attended + linear(layer.feed_forward[2], linear(layer.feed_forward[0], attended).clip(min=0)))
    assert_allclose(layer(inputs, positions)[0, 0], expected, atol=1e-5)


@pytest.mark.parametrize(
    ("ends", "neighbours"), [(chain(4), [[1], [0, 2], [1, 3], [2]]), (star(4), [[1, 2, 3], [0], [0], [0]])]
)
def test_the_gated_graph_follows_equations_13_and_14(ends, neighbours, no_gradients):
    layer = randomised(GatedGraphLayer(Members([0]), 3, is_last=False))
    nodes, edges = noise(1, 4, 5, 3), noise(1, 6, 5, 3).flip(1)
    pairs = [tuple(pair) for pair in ends.T.tolist()]
    x, e = nodes[0].numpy(), dict(zip(pairs, edges[0].numpy(), strict=True))

    def normalised(norm, values):
        standard = (values - np.mean(values, axis=(0, 1))) / np.sqrt(np.var(values, axis=(0, 1)) + 1e-5)
        return (standard * norm.weight[0].numpy() + norm.bias[0].numpy()).clip(min=0)

    sums = []
    for i, others in enumerate(neighbours):
        gates = {j: 1 / (1 + np.exp(-e[i, j])) for j in others}
        messages = sum(gates[j] / (sum(gates.values()) + 1e-6) * linear(layer.message, x[j]) for j in others)
        sums.append(linear(layer.own, x[i]) + messages)
    joined = [linear(layer.edge, e[i, j]) + linear(layer.receiver, x[i]) + linear(layer.sender, x[j]) for i, j in pairs]
    new_nodes, new_edges = layer(nodes, edges, ends)
    assert_allclose(new_nodes[0], x + normalised(layer.node_norm, sums), atol=1e-5)
    assert_allclose(new_edges[0], edges[0].numpy() + normalised(layer.edge_norm, joined), atol=1e-5)


def test_the_decoder_feeds_each_steps_median_to_the_later_steps(no_gradients):
    network, inputs = Transformer("time").build(Layout(Members([0]), 4, 1, steps=3)).eval(), noise(1, 2, 4, 1)
    before = network(inputs)
    network.head.median.bias[..., 1] += 5
    moved = (network(inputs) - before).abs().amax((0, 1, 2))
    assert moved[0] == 0
    assert moved[2] > 1e-3


def test_both_losses_by_hand():
    outputs = torch.tensor([0.5, 0.1, 0.02, 9.0]).reshape(1, 4, 1, 1)
    targets, weights = torch.tensor([0.4, 0.2, 0.0, 1.0]).reshape(1, 4, 1), torch.tensor([1, 1, 1, 0]).reshape(1, 4, 1)
    assert squared_loss(outputs, targets, weights.float()).item() == pytest.approx((0.01 + 0.01 + 0.0004) / 3)
    assert percentage_loss(outputs, targets, weights.float()).item() == pytest.approx((0.25 + 0.5 + 2) / 3)


def test_the_networks_have_the_papers_sizes():
    def size(architecture, window, channels):
        return sum(each.numel() for each in architecture.build(Layout(Members([0]), window, channels)).parameters())

    indrnn, lstm, bi_lstm, gru = (size(each, 1, 45) for each in published.HONG_NETWORKS[:4])
    assert indrnn == 128 * (45 + 2) + 129
    assert (lstm, gru) == tuple(blocks * 128 * (45 + 128 + 1) + 129 for blocks in (4, 3))
    assert bi_lstm == 2 * lstm - 1
    assert size(published.MA_LSTM, 9, 1) == 4 * 4 * (1 + 4 + 1) + 5
    assert size(published.PANDIANCHERY_LSTM, 1, 8) == 4 * 150 * (8 + 150 + 1) + 151
    assert size(published.BEN_YAHIA_NETWORKS["dnn"], 3, 3) == 10 * 256 + 257 * 64 + 65 * 16 + 17


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_each_network_learns_a_sine_wave(name):
    inputs, targets = sine_examples()
    inputs = np.pad(inputs, [(0, 0), (0, 0), (0, 2 * ARCHITECTURES[name].peers)])
    plan = Plan(Schedule("mse", MODELS[name].learning_rate), 16, steps=400)
    [network] = regress(ARCHITECTURES[name], [Examples(inputs[:120], targets[:120])], plan, 0)
    last_value_error = np.abs(inputs[120:, -1, 0] - targets[120:]).mean()
    assert np.abs(network.predict(inputs[120:]) - targets[120:]).mean() < 0.4 * last_value_error


@pytest.mark.parametrize(("loss", "best"), [("mse", 0.6), ("mape", 0.2)])
def test_each_loss_finds_its_own_best_guess(loss, best):
    """Of 0.2 and 1, the mean has the least squared error, and the smaller the least percentage error."""
    examples = Examples(np.ones((2, 1, 1)), np.array([0.2, 1.0]))
    [network] = regress(Recurrent("rnn", (4,)), [examples], Plan(Schedule(loss, 0.05), None, steps=200), 0)
    assert network.predict(examples.inputs)[0] == pytest.approx(best, abs=0.01)


@pytest.mark.parametrize(
    "architecture", [Recurrent("lstm", (6, 6), layer_dropout=0.2, dropout=0.2), Transformer("time", 8, 2, 16)]
)
def test_a_network_does_not_depend_on_which_others_share_its_batch(architecture):
    lessons, plan = [sine_examples(length=length) for length in (9, 12.5, 20)], Plan(Schedule("mse", 1e-3), 8, steps=10)
    together, [alone] = regress(architecture, lessons, plan, 4), regress(architecture, lessons[1:2], plan, 4)
    assert_allclose(together[1].losses, alone.losses, rtol=1e-3)
    assert not np.allclose(together[0].losses, alone.losses, rtol=1e-3)


def test_tuning_moves_the_dense_head_alone_and_keeps_each_members_examples():
    architecture, plan = Recurrent("gru", (8,), dense=(4,)), Plan(Schedule("mse", 0.03), None, steps=150)
    inputs, targets = sine_examples()
    before = regress(architecture, [Examples(inputs, targets)] * 2, plan, 0)
    after = regress(architecture, [Examples(inputs, targets + shift) for shift in (1, -2)], plan, 0, tuning=before)
    for old, new, shift in zip(before, after, (1, -2), strict=True):
        assert (new.predict(inputs) - targets).mean() == pytest.approx(shift, abs=0.05)
        for name, weights in old.weights.items():
            assert np.array_equal(weights, new.weights[name]) != name.startswith("head."), name


def test_an_epoch_shows_each_example_once():
    draws = Plan(Schedule("mse", 1), 1, epochs=3).draws(5, 0)
    assert_array_equal(np.sort(draws.reshape(3, 5)), [range(5)] * 3)
