package dev.plateau.djl;

import static dev.plateau.djl.Failures.require;

import dev.plateau.DType;
import dev.plateau.InternalEager;
import dev.plateau.InternalEager.Value;
import java.util.concurrent.ThreadLocalRandom;

/** Random values. Each draw is a stateless op on the engine's seed and a count, so no generator lives in a thread. */
final class Draws {
    private static long seed = ThreadLocalRandom.current().nextLong();
    private static long count;

    private Draws() {}

    static synchronized void seed(long value) {
        seed = value;
        count = 0;
    }

    static Value uniform(InternalEager scope, DType dtype, long... shape) {
        return draw(scope, "StatelessRandomUniform", dtype, shape);
    }

    static Value normal(InternalEager scope, DType dtype, long... shape) {
        return draw(scope, "StatelessRandomNormal", dtype, shape);
    }

    static Value truncatedNormal(InternalEager scope, DType dtype, long... shape) {
        return draw(scope, "StatelessTruncatedNormal", dtype, shape);
    }

    static Value integers(InternalEager scope, long[] shape, long low, long high) {
        return scope.vector(DType.INT64, shape).call("StatelessRandomUniformInt", nextSeed(), low, high);
    }

    private static Value draw(InternalEager scope, String op, DType dtype, long[] shape) {
        require(Types.isFloat(dtype), "expected a float data type, got %s", dtype);
        return scope.vector(DType.INT64, shape).call(op + "; dtype = " + Types.name(dtype), nextSeed());
    }

    private static synchronized long[] nextSeed() {
        return new long[] {seed, count++};
    }
}
