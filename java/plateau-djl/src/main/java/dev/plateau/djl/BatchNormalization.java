package dev.plateau.djl;

import static dev.plateau.djl.Failures.require;

import ai.djl.ndarray.NDArray;
import dev.plateau.InternalEager.Value;

/** One call of a batch-norm layer. */
final class BatchNormalization {
    private final Value x;
    private final int axis;
    private final Value gamma;
    private final Value beta;
    private final float epsilon;

    BatchNormalization(Value x, int axis, NDArray gamma, NDArray beta, float epsilon) {
        this.x = x;
        this.axis = Shapes.axis(axis, x.rank());
        this.gamma = perChannel(gamma);
        this.beta = perChannel(beta);
        this.epsilon = epsilon;
    }

    Value byRunningStatistics(NDArray mean, NDArray variance) {
        return scale(x.call("Sub", perChannel(mean)), perChannel(variance));
    }

    /**
     * Normalises by the batch's statistics, and updates the running ones. {@code momentum} is the weight of their old
     * values, and the running variance is the unbiased estimate.
     */
    Value byBatch(NDArray runningMean, NDArray runningVariance, float momentum) {
        require(x.size() > 0, "cannot train a batch norm on %s", x);
        Layers.Moments moments = new Layers.Moments(x, Shapes.splice(Shapes.axesFrom(0, x.rank()), axis, axis + 1));
        double count = (double) x.size() / x.dim(axis);
        blend(runningMean, momentum, moments.mean, 1.0 - momentum);
        blend(runningVariance, momentum, moments.variance, (1.0 - momentum) * count / Math.max(1, count - 1));
        return scale(moments.centred, moments.variance);
    }

    private Value scale(Value centred, Value variance) {
        return centred.call("Mul", Layers.inverseDeviation(variance, epsilon).call("Mul", gamma))
                .call("AddV2", beta);
    }

    private void blend(NDArray running, double oldWeight, Value batch, double newWeight) {
        Value old = perChannel(running);
        Value blended = old.call("Mul", oldWeight)
                .call("AddV2", batch.call("StopGradient").call("Mul", newWeight));
        ManagedArray.own(running).write(Shapes.flatten(blended));
    }

    private Value perChannel(NDArray array) {
        Value vector = ManagedArray.read(x.scope(), array);
        require(vector.size() == x.dim(axis), "a batch norm of %d channels cannot take %s", vector.size(), x);
        return Shapes.along(vector, axis, x.rank());
    }
}
