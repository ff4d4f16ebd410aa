"""Seeded draws of TensorFlow Probability 0.25, whose samplers have a CPU twin (`api_implements`)."""

from __future__ import annotations

import numpy as np
import tensorflow as tf
import tensorflow_probability as tfp

from common import MODEL, Call, Feed, Rng, main, recipe, sized


@recipe
def tfp_sampling(rng: Rng) -> list[Call]:
    """Thompson sampling over three arms."""
    specs = [tf.TensorSpec([None, 3], name=name) for name in ("wins", "losses")]

    @tf.function(input_signature=[*specs, tf.TensorSpec([2], tf.int32, name="seed")])
    def choose(wins: tf.Tensor, losses: tf.Tensor, seed: tf.Tensor) -> dict[str, tf.Tensor]:
        rates = tfp.distributions.Beta(wins + 1, losses + 1).sample(seed=seed)
        return {"rates": rates, "arm": tf.argmax(rates, 1)}

    def sample(n: int) -> Feed:
        return {"wins": rng.poisson(4, (n, 3)), "losses": rng.poisson(9, (n, 3)), "seed": np.int32([n, 1])}

    tf.saved_model.save(tf.Module(), MODEL, signatures=choose)
    return sized(sample, 1, 4, 50)


if __name__ == "__main__":
    main()
