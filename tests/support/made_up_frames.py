"""Frames of noise, with the class planted in chosen MFCCs."""

import numpy as np

from streamload.frontend.frames import FRAME
from streamload.pipeline.frame_buffer import FrameBuffer


def noise_frames(count, rng):
    frames = np.zeros(count, FRAME)
    frames["mfcc"] = rng.normal(size=frames["mfcc"].shape)
    frames["pitch_hz"] = rng.uniform(100, 200, count) * (rng.random(count) < 0.7)
    frames["voicing"] = rng.random(count)
    frames["level_db"] = rng.normal(-30, 5, count)
    frames["speech"] = 1
    return frames


def window_of(frames, start=0, stop=None):
    buffer = FrameBuffer(0)
    buffer.append(frames)
    return buffer.window(start, stop or len(frames))


def planted(count, plant, classes=3, seed=0):
    """Windows, labels and speakers. `plant(mfcc, label, speaker)` alters a window's MFCCs."""
    rng = np.random.default_rng(seed)
    labels, speakers = np.arange(count) % classes, np.arange(count) // classes % 8
    windows = []
    for label, speaker in zip(labels, speakers, strict=True):
        frames = noise_frames(rng.integers(50, 130), rng)
        plant(frames["mfcc"], label, speaker)
        windows.append(window_of(frames))
    return windows, labels, speakers


def in_mfcc_7(mfcc, label, speaker):
    mfcc[:, 7] += label
