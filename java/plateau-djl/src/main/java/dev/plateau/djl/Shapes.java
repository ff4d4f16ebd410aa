package dev.plateau.djl;

import static dev.plateau.djl.Failures.require;

import dev.plateau.DType;
import dev.plateau.InternalEager.Value;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;

/** Functions that only move elements. */
final class Shapes {
    private Shapes() {}

    /** An axis that may count from the end, as one in [0, rank). */
    static int axis(long axis, int rank) {
        if (axis < -rank || axis >= rank) {
            throw new IllegalArgumentException("an array of rank " + rank + " has no axis " + axis);
        }
        return (int) (axis < 0 ? axis + rank : axis);
    }

    static long[] axes(int[] axes, int rank) {
        long[] resolved = new long[axes.length];
        Arrays.setAll(resolved, i -> axis(axes[i], rank));
        return resolved;
    }

    /** The axes from {@code first} to the last. */
    static long[] axesFrom(int first, int rank) {
        long[] axes = new long[Math.max(0, rank - first)];
        Arrays.setAll(axes, i -> first + i);
        return axes;
    }

    /** The dimensions with those of the axes [begin, end) replaced. */
    static long[] splice(long[] shape, int begin, int end, long... replacement) {
        long[] spliced = Arrays.copyOf(shape, shape.length - (end - begin) + replacement.length);
        System.arraycopy(replacement, 0, spliced, begin, replacement.length);
        System.arraycopy(shape, end, spliced, begin + replacement.length, shape.length - end);
        return spliced;
    }

    static long product(Value x, int begin, int end) {
        long product = 1;
        for (int axis = begin; axis < end; axis++) {
            product *= x.dim(axis);
        }
        return product;
    }

    static long[] filled(int length, long value) {
        long[] values = new long[length];
        Arrays.fill(values, value);
        return values;
    }

    static Value reshape(Value x, long... shape) {
        return Arrays.equals(x.shape(), shape) ? x : x.call("Reshape", shape);
    }

    static Value flatten(Value x) {
        return reshape(x, x.size());
    }

    static Value flatten(Value x, int firstAxis, int lastAxis) {
        Value array = atLeastVector(x);
        int begin = axis(firstAxis, array.rank());
        int end = axis(lastAxis, array.rank()) + 1;
        require(begin < end, "cannot flatten from axis %d back to axis %d", firstAxis, lastAxis);
        return reshape(array, splice(array.shape(), begin, end, product(array, begin, end)));
    }

    static Value atLeastVector(Value x) {
        return x.rank() == 0 ? reshape(x, 1) : x;
    }

    /** A vector, shaped to broadcast along one axis of an array of this rank. */
    static Value along(Value vector, int axis, int rank) {
        return reshape(vector, splice(filled(rank - axis, 1), 0, 1, vector.size()));
    }

    static Value expand(Value x, int axis) {
        int at = axis(axis, x.rank() + 1);
        return reshape(x, splice(x.shape(), at, at, 1));
    }

    static Value squeeze(Value x, int[] axes) {
        Value array = atLeastVector(x);
        long[] dropped = axes(axes, array.rank());
        Arrays.sort(dropped);
        long[] shape = array.shape();
        for (int i = dropped.length - 1; i >= 0; i--) {
            int axis = (int) dropped[i];
            require(
                    array.dim(axis) == 1 && (i == 0 || dropped[i - 1] != axis),
                    "cannot squeeze axis %d of %s",
                    axis,
                    x);
            shape = splice(shape, axis, axis + 1);
        }
        return x.rank() == 0 ? x : reshape(x, shape);
    }

    /** Drops every axis of length 1. */
    static Value squeeze(Value x) {
        return reshape(x, withoutOnes(x.shape()));
    }

    static long[] withoutOnes(long[] shape) {
        return LongStream.of(shape).filter(dim -> dim != 1).toArray();
    }

    /** A dimension of -1 stays as it is. */
    static Value broadcast(Value x, long... shape) {
        long[] target = shape.clone();
        for (int back = 1; back <= Math.min(x.rank(), shape.length); back++) {
            if (target[shape.length - back] == -1) {
                target[shape.length - back] = x.dim(x.rank() - back);
            }
        }
        return Arrays.equals(x.shape(), target) ? x : x.call("BroadcastTo", target);
    }

    static Value transpose(Value x, long... order) {
        require(order.length == x.rank(), "the axes %s do not match %s", order, x);
        return Arrays.equals(order, axesFrom(0, x.rank())) ? x : x.call("Transpose", order);
    }

    static Value reverseAxes(Value x) {
        return transpose(
                x,
                LongStream.range(0, x.rank()).map(axis -> x.rank() - 1 - axis).toArray());
    }

    static Value swap(Value x, int first, int second) {
        if (axis(first, x.rank()) == axis(second, x.rank())) {
            return x;
        }
        long[] order = axesFrom(0, x.rank());
        order[axis(first, x.rank())] = axis(second, x.rank());
        order[axis(second, x.rank())] = axis(first, x.rank());
        return transpose(x, order);
    }

    /** Puts these axes, in this order, at {@code place} among the others. */
    static Value move(Value x, long[] axes, int place) {
        long[] others = LongStream.range(0, x.rank())
                .filter(axis -> LongStream.of(axes).noneMatch(moved -> moved == axis))
                .toArray();
        require(others.length + axes.length == x.rank(), "the axes %s are not distinct", axes);
        return transpose(x, splice(others, place, place, axes));
    }

    static Value moveToEnd(Value x, long... axes) {
        return move(x, axes, x.rank() - axes.length);
    }

    static Value flip(Value x, int... axes) {
        return x.call("ReverseV2", axes(axes, x.rank()));
    }

    static Value rotate(Value x, int times, int[] plane) {
        require(plane.length == 2, "a rotation needs two axes, got %d", plane.length);
        Value rotated = x;
        for (int turn = Math.floorMod(times, 4); turn > 0; turn--) {
            rotated = swap(flip(rotated, plane[1]), plane[0], plane[1]);
        }
        return rotated;
    }

    /** Without axes, the elements roll as one vector. */
    static Value roll(Value x, long[] shifts, int[] axes) {
        require(shifts.length == Math.max(1, axes.length), "cannot roll %d axes by %s", axes.length, shifts);
        return axes.length == 0
                ? reshape(roll(flatten(x), shifts, new int[] {0}), x.shape())
                : x.call("Roll", shifts, axes(axes, x.rank()));
    }

    /** The range [begin, end) of one axis, with the ends as Python takes them. */
    static Value slice(Value x, int axis, long begin, long end, long step) {
        if (begin == 0 && end == x.dim(axis) && step == 1) {
            return x;
        }
        return x.call(
                "StridedSlice",
                splice(new long[x.rank()], axis, axis + 1, begin),
                splice(x.shape(), axis, axis + 1, end),
                splice(filled(x.rank(), 1), axis, axis + 1, step));
    }

    /** Cuts before each index. A leading 0 only says where the first piece starts. */
    static List<Value> split(Value x, long[] cuts, int onAxis) {
        int axis = axis(onAxis, x.rank());
        List<Value> pieces = new ArrayList<>();
        long begin = 0;
        for (int i = cuts.length > 0 && cuts[0] == 0 ? 1 : 0; i <= cuts.length; i++) {
            long end = i < cuts.length ? cuts[i] : x.dim(axis);
            pieces.add(slice(x, axis, begin, end, 1));
            begin = end;
        }
        return pieces;
    }

    static Value stack(List<Value> values, int axis) {
        int at = axis(axis, values.get(0).rank() + 1);
        return values.size() == 1
                ? expand(values.get(0), at)
                : values.get(0).scope().call("Pack; axis = " + at, ofOneType(values, 0));
    }

    static Value concat(List<Value> values, int axis) {
        Value first = values.get(0);
        Value[] inputs = ofOneType(values, 1);
        inputs[values.size()] = first.scope().scalar(DType.INT32, axis(axis, first.rank()));
        return values.size() == 1 ? first : first.scope().call("ConcatV2", inputs);
    }

    /** The amounts come in pairs, from the last axis back. */
    static Value pad(Value x, long[] amounts, double value) {
        require(amounts.length % 2 == 0 && amounts.length <= 2 * x.rank(), "cannot pad %s by %s", x, amounts);
        long[] pairs = new long[2 * x.rank()];
        for (int i = 0; i < amounts.length; i += 2) {
            System.arraycopy(amounts, i, pairs, pairs.length - 2 - i, 2);
        }
        return x.call("PadV2", reshape(x.scope().vector(DType.INT64, pairs), x.rank(), 2), value);
    }

    /** Repeats along the last axes, one for each count: the whole axis if {@code tiles}, or else each element. */
    static Value repeat(Value x, long[] counts, boolean tiles) {
        int rank = Math.max(x.rank(), counts.length);
        Value result = reshape(x, splice(x.shape(), 0, 0, filled(rank - x.rank(), 1)));
        for (int i = 0; i < counts.length; i++) {
            require(counts[i] >= 0, "cannot repeat %d times", counts[i]);
            int axis = rank - counts.length + i;
            int at = tiles ? axis : axis + 1;
            long before = product(result, 0, at);
            long after = product(result, at, rank);
            long[] shape = splice(result.shape(), axis, axis + 1, Math.multiplyExact(result.dim(axis), counts[i]));
            result = reshape(broadcast(reshape(result, before, 1, after), before, counts[i], after), shape);
        }
        return result;
    }

    static Value repeatAll(Value x, long count, boolean tiles) {
        return x.size() == 0 ? x : repeat(x, filled(Math.max(1, x.rank()), count), tiles);
    }

    static Value repeatAxis(Value x, int axis, long count, boolean tiles) {
        require(x.rank() > 0, "a scalar has no axis to repeat along");
        int at = axis(axis, x.rank());
        return repeat(x, splice(filled(x.rank(), 1), at, at + 1, count), tiles);
    }

    /** Repeats until the last axes have this shape. */
    static Value repeatToShape(Value x, long[] shape, boolean tiles) {
        require(shape.length <= x.rank(), "cannot repeat %s to the shape %s", x, shape);
        long[] counts = new long[shape.length];
        for (int i = 0; i < shape.length; i++) {
            long dim = x.dim(x.rank() - shape.length + i);
            require(dim > 0 && shape[i] % dim == 0, "cannot repeat %s to the shape %s", x, shape);
            counts[i] = shape[i] / dim;
        }
        return repeat(x, counts, tiles);
    }

    /** The diagonal becomes the last axis. */
    static Value diagonal(Value x, int offset, int rowAxis, int columnAxis) {
        Value matrices = moveToEnd(x, axes(new int[] {rowAxis, columnAxis}, x.rank()));
        long rows = matrices.dim(x.rank() - 2);
        long columns = matrices.dim(x.rank() - 1);
        long length = Math.max(0, Math.min(rows + Math.min(0, offset), columns - Math.max(0, offset)));
        long first = offset >= 0 ? offset : -offset * columns;
        return slice(flatten(matrices, -2, -1), x.rank() - 2, first, first + length * (columns + 1), columns + 1);
    }

    private static Value[] ofOneType(List<Value> values, int spare) {
        DType dtype = values.get(0).dtype();
        for (Value value : values) {
            dtype = Types.common(dtype, value.dtype());
        }
        Value[] inputs = new Value[values.size() + spare];
        for (int i = 0; i < values.size(); i++) {
            inputs[i] = Types.cast(values.get(i), dtype);
        }
        return inputs;
    }
}
