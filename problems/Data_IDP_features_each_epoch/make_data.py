"""Writes noisy two-second tones of four pitches. A name ends with its class."""

import wave
from pathlib import Path

import numpy as np

RATE = 16_000

random = np.random.default_rng(0)
seconds = np.arange(2 * RATE) / RATE
Path("tones").mkdir(exist_ok=True)
for index in range(256):
    label = index % 4
    sound = np.sin(2 * np.pi * 400 * (label + 1) * seconds) + random.normal(0, 0.3, len(seconds))
    with wave.open(f"tones/{index:03}_{label}.wav", "wb") as file:
        file.setnchannels(1)
        file.setsampwidth(2)
        file.setframerate(RATE)
        file.writeframes((8000 * sound).astype("<i2").tobytes())
