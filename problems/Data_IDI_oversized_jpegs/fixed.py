"""Extracts features from a folder of photographs."""

import time

import keras
import tensorflow as tf

FOLDER = "resized"
SIZE = (96, 128)


def load(path: tf.Tensor) -> tf.Tensor:
    return tf.image.resize(tf.io.decode_jpeg(tf.io.read_file(path), channels=3), SIZE)


def build_model() -> keras.Model:
    keras.utils.set_random_seed(0)
    return keras.Sequential(
        [
            keras.Input((*SIZE, 3)),
            keras.layers.Rescaling(1 / 255),
            keras.layers.Conv2D(16, 3, strides=2, activation="relu"),
            keras.layers.Conv2D(32, 3, strides=2, activation="relu"),
            keras.layers.GlobalAveragePooling2D(),
        ]
    )


def main(model: keras.Model) -> None:
    start = time.perf_counter()
    paths = tf.data.Dataset.list_files(f"{FOLDER}/*.jpg", shuffle=False)
    images = paths.map(load, num_parallel_calls=tf.data.AUTOTUNE)
    features = model.predict(images.batch(16).prefetch(tf.data.AUTOTUNE), verbose=0)
    print(f"seconds: {time.perf_counter() - start:.4f}")
    print("result:", len(features), features.mean(), features[-1].mean())


if __name__ == "__main__":
    main(build_model())
