"""What a larger, frozen Whisper hears in each clean clip."""

from collections.abc import Sequence
from functools import cache, partial

import numpy as np
import torch

from streamload import paths
from streamload.frontend.frames import Floats
from streamload.frontend.spectrum import log_mel
from streamload.models.encoder import scaled
from streamload.progress import track
from streamload_tools.encoder.device import device, embed, has_bfloat16
from streamload_tools.encoder.network import Network
from streamload_tools.encoder.whisper import REVISIONS, pretrained
from streamload_tools.extraction.cache import cached, digest

SIZE = "small"
BLOCKS = 7  # later blocks keep the words and lose the voice
POOLED_BLOCKS = 3
BATCH_CLIPS = 16


def teacher_features(clips: Sequence[Floats]) -> Floats:
    """(clips, features). Each batch is cached, so an interrupted pass goes on where it stopped."""

    @cache
    def teacher() -> Network:
        dtype = torch.bfloat16 if has_bfloat16() else torch.float32
        return pretrained(SIZE, BLOCKS).to(device(), dtype)

    @torch.no_grad()
    def embed_group(group: list[Floats]) -> Floats:
        mels = np.stack([scaled(log_mel(clip)) for clip in group])
        embeddings = embed(teacher(), torch.from_numpy(mels[:, None]), last=POOLED_BLOCKS)
        return embeddings.unflatten(1, (POOLED_BLOCKS, -1)).mean(dim=1).cpu().numpy()

    order = np.argsort([len(clip) for clip in clips], kind="stable")
    starts = range(0, len(clips), BATCH_CLIPS)
    parts = []
    for start in track(starts, f"Embedding with whisper-{SIZE}", len(starts)):
        rows = order[start : start + BATCH_CLIPS]
        group = [clips[row][: len(clips[rows[0]])] for row in rows]
        key = digest(REVISIONS[SIZE], BLOCKS, POOLED_BLOCKS, *group)
        parts.append(cached(paths.cache_dir(), key, partial(embed_group, group)))
    return np.concatenate(parts)[np.argsort(order)]
