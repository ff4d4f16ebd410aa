"""The networks of keras.applications, with random weights and on small images."""

from typing import Any

import keras as keras3
import tf_keras as keras2

from common import (
    RECIPES,
    Call,
    Recipe,
    Rng,
    main,
    randomise,
    save_keras,
    sized,
    start_keras,
    uniform,
)

SIZE = 64


def calibrate(keras: Any, model: Any, images: Any) -> None:
    """Gives each batch normalisation the statistics of real activations, without which they would vanish or explode."""
    norms = [layer for layer in model.layers if isinstance(layer, keras.layers.BatchNormalization)]
    for norm in norms:
        norm.momentum = 0.0
    model(images, training=True)
    # A deep random network is chaotic: without damping it would grow rounding errors past any tolerance.
    for norm in norms:
        norm.moving_variance.assign(1.2 * norm.moving_variance + 0.05)


def application(keras: Any, name: str, size: int = SIZE, **options: Any) -> Recipe:
    def export(rng: Rng) -> list[Call]:
        start_keras(rng, keras)
        image = keras.Input((size, size, 3), name="image")
        network = getattr(keras.applications, name)(weights=None, include_top=False, input_tensor=image, **options)
        pooled = keras.layers.GlobalAveragePooling2D()(network.output)
        model = keras.Model(image, {"features": pooled, "classes": keras.layers.Dense(10, "softmax")(pooled)})
        randomise(rng, model)
        calibrate(keras, model, uniform(rng, 255, 8, size, size, 3))
        save_keras(keras, model)
        return sized(lambda n: {"image": uniform(rng, 255, n, size, size, 3)}, 1, 2)

    return export


RECIPES.update(
    mobilenet_v2=application(keras2, "MobileNetV2", alpha=0.35),
    mobilenet_v3=application(keras3, "MobileNetV3Small"),
    efficientnet=application(keras3, "EfficientNetB0"),
    densenet=application(keras3, "DenseNet121"),
    nasnet=application(keras3, "NASNetMobile"),
    xception=application(keras3, "Xception", size=71),
    convnext=application(keras3, "ConvNeXtTiny", size=32),
)


if __name__ == "__main__":
    main()
