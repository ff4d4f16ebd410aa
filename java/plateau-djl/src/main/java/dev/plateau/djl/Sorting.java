package dev.plateau.djl;

import static dev.plateau.djl.Failures.require;

import ai.djl.engine.EngineException;
import dev.plateau.DType;
import dev.plateau.InternalEager;
import dev.plateau.InternalEager.Value;
import java.util.Arrays;
import java.util.List;

/** Functions of the order of elements. Sorts are stable, and NaN counts as the largest. */
final class Sorting {
    private Sorting() {}

    static Value order(Value x, int axis, boolean ascending) {
        Value rows = Shapes.swap(Shapes.atLeastVector(x.dtype() == DType.BOOL ? Types.widen(x) : x), axis, -1);
        boolean mayHaveNaN = mayHaveNaN(rows); // It would upset the order of the other elements.
        Value order = orderRows(
                mayHaveNaN ? rows.call("IsNan").call("SelectV2", rows.call("ZerosLike"), rows) : rows, ascending);
        if (mayHaveNaN) {
            Value flags = Indexing.gather(Types.widen(rows.call("IsNan")), order, -1);
            order = Indexing.gather(order, orderRows(flags, ascending), -1);
        }
        return Shapes.reshape(Shapes.swap(order, axis, -1), x.shape());
    }

    static Value sort(Value x, int axis) {
        if (x.rank() == 0) {
            throw new EngineException("a scalar cannot be sorted");
        }
        return Indexing.gather(x, order(x, axis, true), axis);
    }

    static List<Value> top(Value x, int k, int onAxis, boolean largest) {
        int axis = Shapes.axis(onAxis, x.rank());
        require(k >= 0 && k <= x.dim(axis), "k: expected a value in [0, %d], got %d", x.dim(axis), k);
        Value indices = Shapes.slice(order(x, axis, !largest), axis, 0, k, 1);
        return Arrays.asList(Indexing.gather(x, indices, axis), indices);
    }

    /** Interpolates between the two nearest elements. */
    static Value percentile(Value x, double percent, int[] axes) {
        require(percent >= 0 && percent <= 100, "a percentile lies in [0, 100], got %s", percent);
        Value array = Shapes.atLeastVector(Types.toFloat(x));
        long[] reduced = Reductions.resolve(array, axes);
        int axis = array.rank() - reduced.length;
        Value sorted = sort(Shapes.flatten(Shapes.moveToEnd(array, reduced), axis, -1), axis);
        long length = sorted.dim(axis);
        require(length > 0, "there is no percentile of %s", x);
        double place = percent / 100 * (length - 1);
        long below = (long) place;
        Value result = Shapes.slice(sorted, axis, below, below + 1, 1);
        if (place > below) {
            Value above = Shapes.slice(sorted, axis, below + 1, below + 2, 1);
            result = result.call("Mul", below + 1 - place).call("AddV2", above.call("Mul", place - below));
        }
        Value last = Shapes.slice(sorted, axis, length - 1, length, 1);
        return Shapes.squeeze(last.call("IsNan").call("SelectV2", last, result), new int[] {axis});
    }

    /** The distinct slices in order, where each slice is among them, and how often each occurs. */
    static List<Value> unique(Value x, Integer onAxis) {
        Value array = onAxis == null ? Shapes.flatten(x) : Shapes.swap(x, 0, onAxis);
        InternalEager scope = x.scope();
        List<Value> found =
                scope.callForAll("UniqueWithCountsV2; out_idx = int64", array, scope.vector(DType.INT64, 0));
        Value slices = found.get(0);
        Value rows = Shapes.reshape(slices, slices.dim(0), Shapes.product(slices, 1, slices.rank()));
        Value order = Creation.count(scope, rows.dim(0));
        for (long column = rows.dim(1) - 1; column >= 0; column--) {
            Value keys = Indexing.take(Shapes.slice(rows, 1, column, column + 1, 1), order);
            order = Indexing.take(order, order(keys, 0, true));
        }
        Value sorted = Indexing.rows(slices, order);
        Value places = Indexing.take(order.call("InvertPermutation"), found.get(1));
        return Arrays.asList(
                onAxis == null ? sorted : Shapes.swap(sorted, 0, onAxis),
                onAxis == null ? Shapes.reshape(places, x.shape()) : places,
                Indexing.take(found.get(2), order));
    }

    /** Along the last axis. NaN has the effect that it has in TensorFlow's TopKV2. */
    static Value orderRows(Value rows, boolean ascending) {
        long width = rows.dim(rows.rank() - 1);
        if (ascending) { // Reversing both before and after keeps equal elements in their order.
            Value fromEnd = Shapes.flip(orderRows(Shapes.flip(rows, -1), false), -1);
            return rows.scope().scalar(DType.INT64, width - 1).call("Sub", fromEnd);
        }
        return rows.scope()
                .callForAll("TopKV2; index_type = int64", rows, rows.scope().scalar(DType.INT64, width))
                .get(1);
    }

    static boolean mayHaveNaN(Value x) {
        return Types.isFloat(x.dtype())
                && Float.isNaN(Types.cast(Reductions.reduce("Sum", x, Reductions.ALL, false), DType.FLOAT32)
                        .toBytes()
                        .getFloat());
    }
}
