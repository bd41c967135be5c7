"""LeNet, AlexNet and ResNet-50. Each takes square RGB images and gives logits."""

from __future__ import annotations

import keras
from keras import KerasTensor, layers

RESNET_BLOCKS = (3, 4, 6, 3)


def lenet(x: KerasTensor) -> KerasTensor:
    """CaT's variant, which has 19.35 million parameters at 224 pixels and 1,000 classes."""
    x = layers.Conv2D(16, 5)(x)
    x = layers.AveragePooling2D(2, padding="same")(x)
    x = layers.Conv2D(32, 3, activation="tanh")(x)
    x = layers.AveragePooling2D(2, padding="same")(x)
    x = layers.Conv2D(64, 5, activation="tanh")(x)
    x = layers.Flatten()(x)
    for units in (120, 84):
        x = layers.Dense(units, activation="tanh")(x)
    return x


def alexnet(x: KerasTensor) -> KerasTensor:
    """The paper's layer sizes in one tower, without local response normalisation."""
    # Nothing in this network normalises, and at the pixels' own scale it diverges.
    x = layers.Rescaling(1 / 128)(x)
    x = layers.ZeroPadding2D(2)(x)
    x = layers.Conv2D(96, 11, strides=4, activation="relu")(x)
    x = layers.MaxPooling2D(3, 2)(x)
    x = layers.Conv2D(256, 5, padding="same", activation="relu")(x)
    x = layers.MaxPooling2D(3, 2)(x)
    for filters in (384, 384, 256):
        x = layers.Conv2D(filters, 3, padding="same", activation="relu")(x)
    x = layers.MaxPooling2D(3, 2)(x)
    x = layers.Flatten()(x)
    for _ in range(2):
        x = layers.Dropout(0.5)(layers.Dense(4096, activation="relu")(x))
    return x


def normalised_convolution(x: KerasTensor, filters: int, size: int, stride: int = 1) -> KerasTensor:
    x = layers.Conv2D(
        filters, size, stride, padding="same", use_bias=False, kernel_initializer="he_normal"
    )(x)
    return layers.BatchNormalization(momentum=0.9, epsilon=1e-5)(x)


def bottleneck(x: KerasTensor, width: int, stride: int) -> KerasTensor:
    y = layers.ReLU()(normalised_convolution(x, width, 1))
    y = layers.ReLU()(normalised_convolution(y, width, 3, stride))
    y = normalised_convolution(y, 4 * width, 1)
    if x.shape[-1] != 4 * width:
        x = normalised_convolution(x, 4 * width, 1, stride)
    return layers.ReLU()(layers.Add()([x, y]))


def resnet(x: KerasTensor) -> KerasTensor:
    x = layers.ReLU()(normalised_convolution(x, 64, 7, 2))
    x = layers.MaxPooling2D(3, 2, padding="same")(x)
    for stage, blocks in enumerate(RESNET_BLOCKS):
        for block in range(blocks):
            x = bottleneck(x, 64 << stage, 2 if stage > 0 and block == 0 else 1)
    return layers.GlobalAveragePooling2D()(x)


def build(name: str, image_size: int, classes: int) -> keras.Model:
    images = keras.Input((image_size, image_size, 3))
    features = {"lenet": lenet, "alexnet": alexnet, "resnet": resnet}[name](images)
    return keras.Model(images, layers.Dense(classes)(features), name=name)
