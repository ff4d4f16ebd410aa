package dev.plateau.djl;

import static dev.plateau.djl.Failures.require;

import dev.plateau.DType;
import dev.plateau.InternalEager;
import dev.plateau.InternalEager.Value;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.LongStream;

/** Random values. Each draw is a stateless op on the engine's seed and a count, so no generator lives in a thread. */
final class Draws {
    enum Distribution {
        UNIFORM("StatelessRandomUniform"),
        NORMAL("StatelessRandomNormal"),
        TRUNCATED_NORMAL("StatelessTruncatedNormal");

        private final String op;

        Distribution(String op) {
            this.op = op;
        }
    }

    /** DJL's TensorFlow engine gives its ops this as their first seed, and the user's as their second. */
    private static final long TENSORFLOW_KEY = 87654321;
    /** How far a random op of TensorFlow moves its stream for each number. */
    private static final long BLOCKS_PER_NUMBER = 256;

    private static final int PHILOX = 1;

    /** How far each of TensorFlow's streams has come. There is one for each op and dtype. */
    private static final Map<String, Long> POSITIONS = new HashMap<>();

    private static long seed = ThreadLocalRandom.current().nextLong();
    private static volatile boolean isSeeded;
    private static long count;

    private Draws() {}

    static synchronized void seed(long value) {
        seed = value;
        isSeeded = true;
        count = 0;
        POSITIONS.clear();
    }

    static Value uniform(InternalEager scope, DType dtype, long... shape) {
        return floats(scope, Distribution.UNIFORM, dtype, shape);
    }

    static Value floats(InternalEager scope, Distribution distribution, DType dtype, long[] shape) {
        return scope.vector(DType.INT64, shape).call(withDtype(distribution.op, dtype), nextSeed());
    }

    /** Once there is a seed, these are the numbers that DJL's TensorFlow engine draws from it. */
    static Value asTensorFlow(InternalEager scope, Distribution distribution, DType dtype, long[] shape) {
        if (!isSeeded) {
            return floats(scope, distribution, dtype, shape);
        }
        String op = withDtype(distribution.op + "V2", dtype);
        long size = LongStream.of(shape).reduce(1, (a, b) -> a * b);
        return scope.call(
                op,
                scope.vector(DType.INT64, shape),
                scope.vector(DType.UINT64, TENSORFLOW_KEY),
                scope.vector(DType.UINT64, nextCounter(op, size)),
                scope.scalar(DType.INT32, PHILOX));
    }

    static Value integers(InternalEager scope, long[] shape, long low, long high) {
        return scope.vector(DType.INT64, shape).call("StatelessRandomUniformInt", nextSeed(), low, high);
    }

    private static String withDtype(String op, DType dtype) {
        require(Types.isFloat(dtype), "expected a float data type, got %s", dtype);
        return op + "; dtype = " + Types.name(dtype);
    }

    private static synchronized long[] nextSeed() {
        return new long[] {seed, count++};
    }

    private static synchronized long[] nextCounter(String stream, long size) {
        long position = POSITIONS.getOrDefault(stream, 0L);
        POSITIONS.put(stream, position + size * BLOCKS_PER_NUMBER);
        return new long[] {position, seed};
    }
}
