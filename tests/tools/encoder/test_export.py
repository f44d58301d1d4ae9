import pickle

import numpy as np
import onnx
import pytest
import torch
from huggingface_hub import hf_hub_download
from safetensors import safe_open
from torch.nn import functional

from streamload.frontend.analyser import analyse
from streamload.frontend.spectrum import DCT
from streamload.models.encoder import scaled
from streamload_tools.encoder import whisper
from streamload_tools.encoder.export import export


@pytest.fixture(scope="module", params=[False, True], ids=["whole", "halved"])
def network(request):
    return whisper.pretrained(halved=request.param).requires_grad_(False)


@pytest.fixture(scope="module")
def encoder(network):
    return export(network, ["b/2", "a/1", "b/2"], last=2)


@pytest.fixture(scope="module")
def frames(speech):
    return analyse(speech)[50:350]


def distance(embedding, reference):
    return np.linalg.norm(embedding - reference) / np.linalg.norm(reference)


def test_the_stem_is_whispers_convolutions_and_position_table(network):
    mels = torch.rand(1, 299, 80, generator=torch.Generator().manual_seed(0))
    with safe_open(hf_hub_download("openai/whisper-tiny", "model.safetensors"), "pt") as file:
        states = mels.mT
        for stride in (1, 2):
            parts = (file.get_tensor(f"model.encoder.conv{stride}.{p}") for p in ("weight", "bias"))
            states = functional.gelu(functional.conv1d(states, *parts, stride=stride, padding=1))
        states = states.mT + file.get_tensor("model.encoder.embed_positions.weight")[:150]
    torch.testing.assert_close(network.stem(mels), states, atol=2e-3, rtol=0)


@pytest.mark.parametrize("length", [1, 2, 5, 50, 101, 298, 300])
def test_the_graph_matches_torch(network, encoder, frames, length):
    window = frames[:length]
    mels = torch.from_numpy(scaled(window["mfcc"] @ DCT.T))
    reference = network(mels[None, None], last=2)[0].numpy()
    embedding = encoder.embed(window)
    assert (embedding.shape, embedding.dtype) == ((encoder.width,), np.float32)
    assert distance(embedding, reference) < 0.06


def test_gain_matters_far_less_than_what_is_said(encoder, speech, frames):
    quieter = analyse(speech / 10)[50:350]
    change = distance(encoder.embed(quieter), encoder.embed(frames))
    assert change < distance(encoder.embed(frames[:150]), encoder.embed(frames[150:])) / 10


def test_no_pair_of_products_can_saturate_sixteen_bits(encoder):
    constants = map(
        onnx.numpy_helper.to_array, onnx.load_from_string(encoder.onnx).graph.initializer
    )
    peaks = [np.abs(array.astype(int)).max() for array in constants if array.dtype == np.int8]
    assert len(peaks) == 10
    assert 2 * 255 * max(peaks) < 2**15


def test_speakers_and_licence_travel_with_the_graph(network, encoder, frames):
    copy = pickle.loads(pickle.dumps(encoder))
    assert copy.speakers == {"a/1", "b/2"}
    assert b"Copyright (c) 2022 OpenAI" in copy.onnx
    assert copy.digest == export(network, ["a/1", "b/2"], last=2).digest
    assert np.array_equal(copy.embed(frames), encoder.embed(frames))


def test_the_frozen_encoder_is_built_once(monkeypatch):
    first = whisper.frozen()
    monkeypatch.delattr(whisper, "pretrained")
    assert whisper.frozen().digest == first.digest
    assert not first.speakers
