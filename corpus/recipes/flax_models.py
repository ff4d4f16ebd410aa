"""A Flax Linen network through `jax2tf.convert`, with a polymorphic batch. Needs jax 0.5 and flax 0.10."""

from __future__ import annotations

import flax.linen as nn
import jax
import jax.numpy as jnp
import tensorflow as tf
from jax.experimental import jax2tf

from common import MODEL, Call, Rng, main, normal, recipe, sized

# Or the model would hold the full path of each source file that it was traced through.
jax.config.update("jax_hlo_source_file_canonicalization_regex", ".*/")


class Residual(nn.Module):
    @nn.compact
    def __call__(self, image: jax.Array) -> dict[str, jax.Array]:
        x = nn.avg_pool(nn.relu(nn.Conv(8, (3, 3))(image)), (2, 2), (2, 2))
        x = nn.relu(x + nn.Conv(8, (3, 3))(nn.relu(nn.GroupNorm(2)(x))))
        logits = nn.Dense(10)(nn.tanh(nn.Dense(24)(x.reshape(x.shape[0], -1))))
        return {"log_probabilities": nn.log_softmax(logits), "label": jnp.argmax(logits, -1)}


@recipe
def flax(rng: Rng) -> list[Call]:
    network = Residual()
    shapes = jax.eval_shape(network.init, jax.random.key(0), jnp.zeros((1, 12, 12, 1)))
    weights = jax.tree.map(lambda leaf: tf.Variable(normal(rng, *leaf.shape, scale=0.3)), shapes)
    converted = jax2tf.convert(network.apply, polymorphic_shapes=[None, "(b, 12, 12, 1)"], with_gradient=False)
    module = tf.Module()
    module.weights = tf.nest.flatten(weights)
    spec = [tf.TensorSpec((None, 12, 12, 1), name="image")]
    serve = tf.function(lambda image: converted(weights, image), autograph=False, input_signature=spec)
    tf.saved_model.save(module, MODEL, signatures=serve)
    calls = sized(lambda n: {"image": normal(rng, n, 12, 12, 1)}, 1, 4, 11)
    return [*calls, Call("empty_is_refused", {"image": normal(rng, 0, 12, 12, 1)}, fails=True)]


if __name__ == "__main__":
    main()
