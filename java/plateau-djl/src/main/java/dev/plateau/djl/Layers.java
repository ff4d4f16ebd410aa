package dev.plateau.djl;

import static dev.plateau.djl.Failures.require;

import dev.plateau.DType;
import dev.plateau.InternalEager.Value;
import java.util.Arrays;
import java.util.stream.IntStream;

/** The maths of DJL's blocks and activations. */
final class Layers {
    private Layers() {}

    /** The weights are laid out as (out, in). The bias may be null. */
    static Value linear(Value x, Value weights, Value bias) {
        require(x.rank() > 0 && weights.rank() == 2, "cannot apply weights of %s to %s", weights, x);
        int last = x.rank() - 1;
        Value y =
                Shapes.reshape(x, Shapes.product(x, 0, last), x.dim(last)).call("MatMul; transpose_b = true", weights);
        return Shapes.reshape(
                bias == null ? y : y.call("AddV2", bias), Shapes.splice(x.shape(), last, last + 1, weights.dim(0)));
    }

    static Value dropout(Value x, float rate) {
        require(rate >= 0 && rate <= 1, "the rate of dropout lies in [0, 1], got %s", rate);
        Value kept = Draws.uniform(x.scope(), DType.FLOAT32, x.shape()).call("GreaterEqual", rate);
        return x.call("Mul", Types.cast(kept, x.dtype()).call("Mul", rate == 1 ? 0 : 1 / (1.0 - rate)));
    }

    static Value layerNorm(Value x, long[] shape, Value gamma, Value beta, float epsilon) {
        int first = x.rank() - shape.length;
        require(
                first >= 0 && Arrays.equals(shape, Arrays.copyOfRange(x.shape(), first, x.rank())),
                "expected an input that ends in the shape %s, got %s",
                shape,
                x);
        Moments moments = new Moments(x, Shapes.axesFrom(first, x.rank()));
        return moments.centred
                .call("Mul", inverseDeviation(moments.variance, epsilon))
                .call("Mul", gamma)
                .call("AddV2", beta);
    }

    static Value elu(Value x, float alpha) {
        return x.call("Greater", 0).call("SelectV2", x, x.call("Elu").call("Mul", alpha));
    }

    static Value prelu(Value x, Value alpha) {
        Value slope = alpha.size() == 1 || x.rank() < 2 ? alpha : Shapes.along(alpha, 1, x.rank());
        return x.call("Greater", 0).call("SelectV2", x, x.call("Mul", slope));
    }

    static Value gelu(Value x) {
        return x.call("Mul", Math.sqrt(0.5))
                .call("Erf")
                .call("AddV2", 1)
                .call("Mul", x)
                .call("Mul", 0.5);
    }

    /** The axes after the batch and the channels. */
    static int[] spatialAxes(Value x) {
        require(x.rank() > 2, "pooling needs an array of rank 3 or more, got %s", x);
        return IntStream.range(2, x.rank()).toArray();
    }

    static Value inverseDeviation(Value variance, float epsilon) {
        return variance.call("AddV2", epsilon).call("Rsqrt");
    }

    /** The mean and the variance along some axes, which stay with length 1. */
    static final class Moments {
        final Value mean;
        final Value centred;
        final Value variance;

        Moments(Value x, long[] axes) {
            mean = x.call("Mean; keep_dims = true", axes);
            centred = x.call("Sub", mean);
            variance = centred.call("Square").call("Mean; keep_dims = true", axes);
        }
    }
}
