"""OpenAI's Whisper weights, from Hugging Face."""

from pathlib import Path

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors import safe_open

from streamload import paths
from streamload.models.encoder import Encoder
from streamload_tools.encoder.export import export
from streamload_tools.encoder.network import Network
from streamload_tools.extraction.cache import cached, digest, file_digest

# Commits of each repository, so that a change there cannot alter what is trained here.
REVISIONS = {
    "tiny": "169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
    "base": "e37978b90ca9030d5170a5c07aadb050351a65bb",
    "small": "973afd24965f72e36ca33b3055d56a652f456b4d",
}
FROZEN_BLOCKS = {"tiny": 2, "base": 3}
LAYERS = {
    "attention_norm": "self_attn_layer_norm",
    "mix": "self_attn.out_proj",
    "feed_norm": "final_layer_norm",
    "widen": "fc1",
    "narrow": "fc2",
}


def pretrained(size: str = "tiny", blocks: int = 2, *, halved: bool = False) -> Network:
    """The first blocks of `openai/whisper-<size>`."""
    path = hf_hub_download(f"openai/whisper-{size}", "model.safetensors", revision=REVISIONS[size])
    with safe_open(path, "pt") as file:

        def read(name: str) -> torch.Tensor:
            return file.get_tensor(f"model.encoder.{name}")

        state = {}
        for ours, theirs in (("first", "conv1"), ("second", "conv2")):
            state[f"{ours}.weight"] = read(f"{theirs}.weight").transpose(1, 2).flatten(1)
            state[f"{ours}.bias"] = read(f"{theirs}.bias")
        for index in range(blocks):
            block, layer = f"blocks.{index}", f"layers.{index}"
            for ours, theirs in LAYERS.items():
                for part in ("weight", "bias"):
                    state[f"{block}.{ours}.{part}"] = read(f"{layer}.{theirs}.{part}")
            weights = [read(f"{layer}.self_attn.{kind}_proj.weight") for kind in "qkv"]
            query, value = (read(f"{layer}.self_attn.{kind}_proj.bias") for kind in "qv")
            state[f"{block}.qkv.weight"] = torch.cat(weights)
            state[f"{block}.qkv.bias"] = torch.cat([query, torch.zeros_like(query), value])
    network = Network(len(state["first.bias"]), blocks, halved=halved)
    network.load_state_dict(state)
    return network


def frozen(size: str = "tiny") -> Encoder:
    """Whisper's first blocks as OpenAI trained them. Only the first call downloads."""

    def build() -> NDArray[np.uint8]:
        # The last two blocks side by side score up to a point more than the last alone.
        return np.frombuffer(export(pretrained(size, FROZEN_BLOCKS[size]), last=2).onnx, np.uint8)

    return Encoder(cached(paths.cache_dir(), digest(size, code_digest()), build).tobytes())


def code_digest() -> str:
    """Part of the key of what this package stores, so that a new recipe finds nothing old."""
    return digest(*map(file_digest, sorted(Path(__file__).parent.glob("*.py"))))
