package dev.plateau.djl;

import static dev.plateau.djl.Failures.require;

import dev.plateau.DType;
import dev.plateau.InternalEager.Value;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/** Reading and writing elements by arrays of indices. A negative index counts from the end. */
final class Indexing {
    private Indexing() {}

    /** The slices of the first axis, where no index may be negative. */
    static Value rows(Value x, Value indices) {
        return x.call("GatherNd", Shapes.expand(Types.cast(indices, DType.INT64), -1));
    }

    /** The slices at these indices of the first axes, which broadcast together. */
    static Value at(Value x, List<Value> indices) {
        return x.call("GatherNd", coordinates(x, indices));
    }

    /** Reads the elements at these positions of the flattened array. */
    static Value take(Value x, Value places) {
        return at(Shapes.flatten(x), Collections.singletonList(places));
    }

    static Value put(Value x, Value places, Value values) {
        require(places.size() == values.size(), "expected %d values, got %s", places.size(), values);
        Value flat = Shapes.flatten(x);
        Value where = coordinates(flat, Collections.singletonList(Shapes.flatten(places)));
        return Shapes.reshape(
                flat.call("TensorScatterUpdate", where, Shapes.flatten(Types.cast(values, x.dtype()))), x.shape());
    }

    /**
     * Each index gives a position along {@code axis}. Along the other axes, the position is that of the index itself.
     */
    static Value gather(Value x, Value indices, int axis) {
        return at(x, withOtherAxes(x, indices, axis));
    }

    /** The reverse of {@link #gather}. Values beyond the shape of the indices are not used. */
    static Value scatter(Value x, Value indices, Value values, int axis) {
        Value where = coordinates(x, withOtherAxes(x, indices, axis));
        Value used = Types.cast(values, x.dtype())
                .call("StridedSlice", new long[x.rank()], indices.shape(), Shapes.filled(x.rank(), 1));
        return x.call("TensorScatterUpdate", where, used);
    }

    /** The first axis of {@code indices} runs over the axes of {@code x}. */
    static Value gatherNd(Value x, Value indices) {
        require(
                indices.rank() > 0 && indices.dim(0) > 0 && indices.dim(0) <= x.rank(),
                "cannot index %s by %s",
                x,
                indices);
        return at(x, unstack(indices));
    }

    /** Picks one element from each line along an axis. The axis is kept, with length 1. */
    static Value pick(Value x, Value indices, int onAxis) {
        int axis = Shapes.axis(onAxis, x.rank());
        Value shaped = indices.rank() == x.rank()
                ? indices
                : Shapes.reshape(indices, Shapes.splice(x.shape(), axis, axis + 1, 1));
        return gather(x, shaped, axis);
    }

    static Value mask(Value x, Value mask, int onAxis) {
        int axis = Shapes.axis(onAxis, x.rank());
        Value front = Shapes.move(x, Arrays.copyOf(Shapes.axesFrom(axis, x.rank()), checkedRank(x, mask, axis)), 0);
        return Shapes.move(front.call("GatherNd", nonzero(mask)), new long[] {0}, axis);
    }

    /** For each axis of a mask that starts at {@code axis}, the indices where it is true. */
    static List<Value> indicesOfMask(Value x, Value mask, int axis) {
        checkedRank(x, mask, axis);
        return unstack(Shapes.reverseAxes(nonzero(mask)));
    }

    static Value nonzero(Value x) {
        return Shapes.atLeastVector(Types.cast(x, DType.BOOL)).call("Where");
    }

    /** Replaces what lies past each length along the second axis. */
    static Value maskSequences(Value x, Value lengths, float filler) {
        require(
                x.rank() >= 2 && x.size() > 0 && lengths.size() == x.dim(0),
                "cannot mask %s by lengths of %s",
                x,
                lengths);
        Value steps = Shapes.along(Creation.count(x.scope(), x.dim(1)), 1, x.rank());
        Value kept = steps.call("Less", Shapes.along(Types.cast(lengths, DType.INT64), 0, x.rank()));
        return kept.call("SelectV2", x, x.scope().scalar(x.dtype(), filler));
    }

    private static int checkedRank(Value x, Value mask, int axis) {
        boolean fits = mask.rank() > 0
                && axis + mask.rank() <= x.rank()
                && Arrays.equals(mask.shape(), Arrays.copyOfRange(x.shape(), axis, axis + mask.rank()));
        require(fits, "a mask of %s does not fit %s at axis %d", mask, x, axis);
        return mask.rank();
    }

    private static List<Value> unstack(Value x) {
        return x.scope().callForAll("Unpack; num = " + x.dim(0), x);
    }

    private static List<Value> withOtherAxes(Value x, Value indices, int onAxis) {
        require(indices.rank() == x.rank(), "expected indices of rank %d, got %s", x.rank(), indices);
        int axis = Shapes.axis(onAxis, x.rank());
        List<Value> all = new ArrayList<>();
        for (int each = 0; each < x.rank(); each++) {
            all.add(
                    each == axis
                            ? indices
                            : Shapes.along(Creation.count(x.scope(), indices.dim(each)), each, x.rank()));
        }
        return all;
    }

    private static Value coordinates(Value x, List<Value> indices) {
        Value shape = x.scope().vector(DType.INT64, indices.get(0).shape());
        for (Value index : indices.subList(1, indices.size())) {
            shape = shape.call("BroadcastArgs", index.shape());
        }
        List<Value> columns = new ArrayList<>();
        for (Value index : indices) {
            columns.add(Types.cast(index, DType.INT64).call("BroadcastTo", shape));
        }
        Value stacked = Shapes.stack(columns, -1);
        // An index that is still out of range after wrapping keeps its original value, for the kernel to report.
        Value fromEnd = stacked.call("AddV2", Arrays.copyOf(x.shape(), indices.size()));
        Value wraps = stacked.call("Less", 0).call("LogicalAnd", fromEnd.call("GreaterEqual", 0));
        return wraps.call("SelectV2", fromEnd, stacked);
    }
}
