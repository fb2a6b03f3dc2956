"""The contract that every encoder keeps, and what is particular to some."""

import json
import random
from contextlib import nullcontext

import numpy as np
import onnxruntime
import pytest
import torch
from torch import nn

from lit_symrank import Ranker
from lit_symrank.expr import to_tree
from lit_symrank.graphs import Forest, batches_by_length
from lit_symrank.nn.encoder import BUILT_IN_ENCODERS
from lit_symrank.nn.layers import TokenEmbedding, TreePositions
from lit_symrank.nn.losses import Outcomes, framing_loss
from lit_symrank.nn.network import RankingNetwork
from lit_symrank.nn.spec import Architecture, ModelSpec
from lit_symrank.nn.transformer import Block
from lit_symrank.training.metrics import measure

DEEP = "+".join(f"sin(x^{n})" for n in range(2, 60))


def make(encoder):
    torch.manual_seed(0)
    return RankingNetwork(ModelSpec(Architecture(encoder, "ranking", 32, 2, 4, 32), list("abc"), 0.5, list("abc")))


def batch(integrands):
    return Forest.of([to_tree(text) for text in integrands]).batch(np.arange(len(integrands)))


@pytest.fixture(params=BUILT_IN_ENCODERS)
def network(request):
    return make(request.param)


@pytest.fixture
def integrands(toy):
    rng = random.Random(0)
    return ["x", DEEP, *(toy.integrand(rng) for _ in range(10))]


def test_batched_equals_single(network, integrands):
    ranker = Ranker(network)
    singly = torch.cat([ranker.embed([text]) for text in integrands])
    assert singly.shape == (12, 32)
    torch.testing.assert_close(network.encoder(batch(integrands)), singly, atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(ranker.embed(integrands), singly, atol=1e-4, rtol=1e-4)


def test_overfits_a_tiny_set_using_every_parameter(network):
    trees = batch(["x", "x^2", "2^x", "sin(exp(x))", "exp(sin(x))", "x*ln(x)", "x+ln(x)", "1/(1+x)"])
    labels = Outcomes(torch.rand(8, 3), torch.ones(8, 3))
    optimiser = torch.optim.Adam(network.parameters(), 5e-3)
    for _ in range(80):
        optimiser.zero_grad()
        framing_loss("ranking", network(trees), labels).mean().backward()
        optimiser.step()
    assert all(parameter.grad is not None for parameter in network.parameters())  # or DDP would fail
    assert measure(network.order(network(trees)), labels)[:, 0].all()


def test_reloaded_scores_the_same(network, integrands, tmp_path):
    Ranker(network).export(tmp_path / "model.safetensors")
    reloaded = Ranker.load(tmp_path / "model.safetensors")
    torch.testing.assert_close(reloaded.predict(integrands), Ranker(network).predict(integrands), atol=0, rtol=0)


def test_onnx_scores_the_same(network, integrands, tmp_path):
    Ranker(network).export(tmp_path / "model.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    description = json.loads(session.get_modelmeta().custom_metadata_map["lit_symrank"])
    assert description["methods"] == list("abc")
    assert b"site-packages" not in (tmp_path / "model.onnx").read_bytes()
    for texts in (integrands, ["x"]):
        trees = batch(texts)
        outputs = session.run(["scores", "solves"], {"tokens": trees.tokens.numpy(), "parents": trees.parents.numpy()})
        np.testing.assert_allclose(outputs, torch.stack(Ranker(network).predict(texts).outputs()), atol=1e-4)


def test_trains_in_bf16(network, integrands):
    with torch.autocast("cpu", torch.bfloat16):
        prediction = network(batch(integrands))
    prediction.scores.sum().backward()
    torch.testing.assert_close(prediction.scores, network(batch(integrands)).scores, atol=0.1, rtol=0)
    assert all(parameter.grad.isfinite().all() for parameter in network.parameters())


def test_a_step_never_reads_a_value_from_the_device(network, integrands, monkeypatch):
    """Meta tensors have no values, so anything that would wait for a GPU raises."""
    monkeypatch.setattr(torch, "autocast", lambda *arguments, **options: nullcontext())
    labels = Outcomes(*torch.ones(2, 12, 3, device="meta"))
    network.to("meta").encoder.dropout.keep = 0.9
    embeddings = network.encoder(batch(integrands).to(torch.device("meta")))
    prediction = network.head(embeddings)
    for framing in ("classification", "regression", "ranking"):
        framing_loss(framing, prediction, labels).sum().backward(retain_graph=True)
    assert measure(network.order(prediction), labels).shape == (12, 5)


def test_compiled_scores_the_same(network, integrands):
    torch.compiler.reset()
    compiled = torch.compile(network, dynamic=True, backend="eager")
    for texts in (integrands, integrands[2:7]):
        torch.testing.assert_close(compiled(batch(texts)), network(batch(texts)), atol=1e-4, rtol=1e-4)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_gpu_scores_the_same(network, integrands):
    on_cpu = Ranker(network).predict(integrands)
    torch.testing.assert_close(Ranker(network.cuda()).predict(integrands), on_cpu, atol=1e-2, rtol=1e-2)


def test_block_computes_what_the_stock_layer_does():
    torch.manual_seed(0)
    ours = Block(Architecture("transformer", "ranking", 8, 1, 2, 16), 0.0)
    stock = nn.TransformerEncoderLayer(8, 2, 16, 0.0, batch_first=True, norm_first=True)
    stock.self_attn.in_proj_weight.data = torch.cat([ours.query.weight, ours.key.weight, ours.value.weight])
    stock.self_attn.in_proj_bias.data[:8] = ours.query.bias
    stock.self_attn.out_proj.load_state_dict(ours.projection.state_dict())
    stock.linear1, stock.linear2 = ours.widen, ours.narrow
    x, padded = torch.randn(2, 5, 8), torch.arange(5) >= torch.tensor([[5], [3]])
    expected, padding = stock(x, src_key_padding_mask=padded), torch.where(padded, -torch.inf, 0)[:, None, None]
    torch.testing.assert_close(ours(x, padding, root_only=False), expected)
    torch.testing.assert_close(ours(x, padding, root_only=True), expected[:, :1])


def test_tree_positions_are_the_turns_up_to_the_root():
    # [CLS] pow sin x INT+ 2
    turns = TreePositions.turns(batch(["sin(x)^2"]))[0, :, :4]
    assert turns.tolist() == [[0, 0, 0, 0], [1, 0, 0, 0], [1, 1, 0, 0], [1, 1, 1, 0], [2, 1, 0, 0], [1, 2, 1, 0]]


def test_a_tree_becomes_a_valid_pyg_graph():
    graph = batch(["x^2", "x"]).to_graph()
    assert graph.validate()
    assert graph.edge_index[:, graph.edge_type > 0].T.tolist() == [[1, 0], [2, 1], [3, 1], [4, 3], [6, 5]]
    assert graph.batch[graph.mask].tolist() == [0] * 5 + [1] * 2


def test_tokens_newer_than_a_model_read_as_unknown_functions():
    embedding = TokenEmbedding(["FUNC2", "FUNC1", "FUNC0", "x", "[CLS]"], 4)
    assert embedding.rows[batch(["erf(x)"]).tokens].tolist() == [[4, 1, 3]]


def test_one_huge_tree_gets_a_batch_to_itself():
    batches = batches_by_length(np.array([20] * 300 + [5000]), 256)
    assert [len(rows) for rows in batches] == [1, 256, 44]
    assert batches[0].tolist() == [300]
