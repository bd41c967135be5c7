"""Trains a classifier of tones on the log-mel spectra of WAV files."""

import time
from pathlib import Path

import keras
import tensorflow as tf

BANDS = 40


def load(path: tf.Tensor, label: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    sound, _ = tf.audio.decode_wav(tf.io.read_file(path), 1, desired_samples=32_000)
    spectra = tf.abs(tf.signal.stft(sound[:, 0], frame_length=512, frame_step=160))
    mel = spectra @ tf.signal.linear_to_mel_weight_matrix(BANDS, 257, 16_000)
    return tf.math.log(mel + 1e-3), label


def build_model() -> keras.Model:
    keras.utils.set_random_seed(0)
    model = keras.Sequential(
        [
            keras.Input((None, BANDS)),
            keras.layers.Conv1D(16, 3, strides=2, activation="relu"),
            keras.layers.GlobalAveragePooling1D(),
            keras.layers.Dense(4, activation="softmax"),
        ]
    )
    model.compile("adam", "sparse_categorical_crossentropy")
    return model


def main(model: keras.Model) -> None:
    paths = sorted(Path("tones").glob("*.wav"))
    labels = [int(path.stem[-1]) for path in paths]

    start = time.perf_counter()
    files = tf.data.Dataset.from_tensor_slices(([str(path) for path in paths], labels))
    spectra = files.map(load, num_parallel_calls=tf.data.AUTOTUNE)
    batches = spectra.shuffle(len(paths), seed=0).batch(32).prefetch(tf.data.AUTOTUNE)
    history = model.fit(batches, epochs=12, shuffle=False, verbose=0)
    print(f"seconds: {time.perf_counter() - start:.4f}")
    print("result:", history.history["loss"][-1])


if __name__ == "__main__":
    main(build_model())
