"""Where, and in what precision, torch runs."""

from functools import cache

import torch
from torch import Tensor

from streamload_tools.encoder.network import Network


@cache
def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@cache
def has_bfloat16() -> bool:
    """Native bfloat16 multiplies several times faster than float32; emulated, it is slower."""
    if device().type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


def embed(network: Network, mels: Tensor, *, last: int = 1) -> Tensor:
    """Float32 embeddings of a batch, computed in the fastest precision."""
    with torch.autocast(device().type, torch.bfloat16, enabled=has_bfloat16()):
        return network(mels.to(device()), last=last)
