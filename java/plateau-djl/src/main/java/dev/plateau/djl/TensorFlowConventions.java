package dev.plateau.djl;

import ai.djl.ndarray.index.NDIndex;
import ai.djl.ndarray.index.full.NDIndexFullSlice;
import ai.djl.ndarray.types.Shape;
import dev.plateau.DType;
import dev.plateau.InternalEager;
import dev.plateau.InternalEager.Value;
import java.util.Arrays;
import java.util.List;
import java.util.function.BinaryOperator;
import java.util.function.UnaryOperator;

/**
 * The results of DJL's TensorFlow engine, odd ones included, since a model's translator was written against them. Where
 * that engine throws, the base class usually answers.
 */
final class TensorFlowConventions extends Conventions {
    static final Conventions INSTANCE = new TensorFlowConventions();

    private TensorFlowConventions() {}

    @Override
    Conventions or(Conventions other) {
        return this;
    }

    /** A name decides which input of a signature the array feeds. */
    @Override
    String nameOfCopy(String name) {
        return null;
    }

    // Arithmetic

    /** The number is cast to the array's type, whatever that loses. Booleans have only equality in that engine. */
    @Override
    UnaryOperator<Value> with(BinaryOperator<Value> function, Number number) {
        boolean isEquality = function == Arithmetic.EQUAL || function == Arithmetic.NOT_EQUAL;
        return x -> isBoolean(x) && !isEquality
                ? super.with(function, number).apply(x)
                : function.apply(x, x.scope().scalar(x.dtype(), number));
    }

    @Override
    Value divide(Value x, Value y) {
        return isInteger(x) && isInteger(y) ? Arithmetic.QUOTIENT.apply(x, y) : super.divide(x, y);
    }

    @Override
    Value modulo(Value x, Value y) {
        // Mod has no kernel for unsigned integers, for which the two remainders are equal.
        return Types.isUnsigned(Types.common(x, y)) ? super.modulo(x, y) : Arithmetic.REMAINDER.apply(x, y);
    }

    /** TensorFlow's op gives zeros for these integers. */
    @Override
    Value round(Value x) {
        return x.dtype() == DType.INT32 || x.dtype() == DType.INT64 ? x.call("Round") : super.round(x);
    }

    /** NaN below zero. */
    @Override
    Value cubeRoot(Value x) {
        return Types.toFloat(x).call("Pow", 1.0 / 3);
    }

    @Override
    Value scale(Value x, double numerator, double denominator) {
        return with(this::divide, denominator)
                .apply(with(Arithmetic.MULTIPLY, numerator).apply(x));
    }

    /** A vector beside a matrix becomes a row, on either side, and the product then loses every axis of length 1. */
    @Override
    Value matMul(Value x, Value y) {
        if (x.rank() == 2 && x.dim(1) == 1 && y.rank() == 1) {
            return Shapes.squeeze(super.matMul(x, Shapes.broadcast(y, 1, x.dim(0))));
        }
        Value product = super.matMul(x, y);
        return x.rank() == 1 && y.rank() == 2 ? Shapes.squeeze(product) : product;
    }

    // Reductions and order

    @Override
    Value extreme(String op, Value x, int[] axes, boolean keepDims) {
        return reduce(op, x, axes, keepDims);
    }

    @Override
    Value accumulate(String op, Value x, int[] axes, boolean keepDims) {
        return reduce(op, isBoolean(x) ? Types.widen(x) : x, axes, keepDims);
    }

    @Override
    Value mean(Value x, int[] axes, boolean keepDims) {
        return reduce("Mean", isBoolean(x) ? Types.toFloat(x) : x, axes, keepDims);
    }

    @Override
    Value norm(Value x, int order, int[] axes, boolean keepDims) {
        return order != 2 || isBoolean(x)
                ? super.norm(x, order, axes, keepDims)
                : reduce("EuclideanNorm", x, axes, keepDims);
    }

    @Override
    Value cumSum(Value x) {
        return cumSum(x, 0);
    }

    @Override
    Value cumSum(Value x, int axis) {
        if (x.rank() == 0) {
            return Shapes.atLeastVector(x);
        }
        if (x.size() == 0) {
            return Creation.full(x.scope(), DType.FLOAT32, new long[] {0}, 0);
        }
        return isBoolean(x) ? super.cumSum(x, axis) : Reductions.scan("Cumsum", x, axis);
    }

    @Override
    Value softmax(String op, Value x, int axis) {
        return x.rank() == 0 ? x : super.softmax(op, x, axis);
    }

    /** Passes over NaN. */
    @Override
    Value positionOfExtreme(String op, Value x, int axis) {
        return Reductions.positionAmongNumbers(op, x, axis);
    }

    /** Sorts upwards by negating, so the lowest integer of a signed type comes last in both directions. */
    @Override
    Value order(Value x, int axis, boolean ascending) {
        if (x.rank() == 0) {
            return x;
        }
        if (isBoolean(x) || Types.isUnsigned(x.dtype())) {
            return super.order(x, axis, ascending);
        }
        Value rows = Shapes.swap(ascending ? x.call("Neg") : x, axis, -1);
        return Shapes.swap(Sorting.orderRows(rows, false), axis, -1);
    }

    @Override
    Value sort(Value x, int axis) {
        return x.rank() == 0 ? x : Indexing.gather(x, order(x, axis, true), axis);
    }

    // Shapes

    /** A cut at the end gives no empty piece. */
    @Override
    List<Value> split(Value x, long[] cuts, int axis) {
        List<Value> pieces = super.split(x, cuts, axis);
        boolean isCutAtEnd = pieces.size() > 1 && cuts[cuts.length - 1] == x.dim(Shapes.axis(axis, x.rank()));
        return isCutAtEnd ? pieces.subList(0, pieces.size() - 1) : pieces;
    }

    @Override
    Value squeeze(Value x, int[] axes) {
        return axes.length == 0 ? Shapes.squeeze(x) : super.squeeze(x, axes);
    }

    /** The other axes of an empty array grow too. */
    @Override
    Value tile(Value x, long count) {
        return Shapes.repeat(x, Shapes.filled(Math.max(1, x.rank()), count), true);
    }

    /** If the first half of the shape equals the second, each axis is paired with its twin. */
    @Override
    Value diagonal(Value x) {
        long[] half = Arrays.copyOf(x.shape(), x.rank() / 2);
        boolean hasTwins = x.rank() > 2 && Arrays.equals(x.shape(), Shapes.splice(half, 0, 0, half));
        return hasTwins ? x.call("DiagPart") : super.diagonal(x);
    }

    /** DJL's API works out the bounds for that engine. It wraps a negative one as often as it takes. */
    @Override
    NDIndex resolve(NDIndex index, Shape shape) {
        try {
            return NDIndexFullSlice.fromIndex(index, shape)
                    .map(Indexer::toIndex)
                    .orElse(index);
        } catch (IllegalArgumentException | ArithmeticException refusal) {
            return index; // Such as "::-1", for which the API comes to a negative length.
        }
    }

    // Images

    /** Samples at the corners of pixels. A single image loses every axis of length 1. */
    @Override
    Value resize(Value image, int width, int height, int interpolation) {
        Value resized = Images.resize(image, width, height, interpolation, false);
        return image.rank() == 3 ? Shapes.squeeze(resized) : resized;
    }

    /** Divides in the image's own type, so bytes become 0 or 1. */
    @Override
    Value toTensor(Value image) {
        return Types.cast(with(this::divide, 255.0).apply(image), DType.FLOAT32);
    }

    @Override
    int channelAxis() {
        return -1;
    }

    // Creation

    @Override
    double argument(int value) {
        return (float) value;
    }

    /** The bounds and the step are cast first, and the arithmetic is that of the type. */
    @Override
    Value range(InternalEager scope, DType dtype, double start, double stop, double step) {
        boolean hasKernel = dtype != DType.BOOL && dtype.byteSize() >= Integer.BYTES && !Types.isUnsigned(dtype);
        return hasKernel && (stop - start) * step > 0
                ? scope.scalar(dtype, start).call("Range; Tidx = " + Types.name(dtype), stop, step)
                : super.range(scope, dtype, start, stop, step);
    }

    /** To exclude the end point, the TensorFlow engine subtracts only the integer part of a step from it. */
    @Override
    Value linspace(InternalEager scope, float start, float stop, int count, boolean endpoint) {
        float last = endpoint || count < 2 ? stop : stop - (int) ((stop - start) / count);
        return count > 0
                ? scope.scalar(DType.FLOAT32, start).call("LinSpace", last, scope.scalar(DType.INT32, count))
                : super.linspace(scope, start, stop, count, endpoint);
    }

    @Override
    Value draw(InternalEager scope, Draws.Distribution distribution, DType dtype, long[] shape) {
        return Draws.asTensorFlow(scope, distribution, dtype, shape);
    }

    /** In the array's own type, and over no axis if none is given. */
    private static Value reduce(String op, Value x, int[] axes, boolean keepDims) {
        return axes.length == 0 ? x.call(op, new long[0]) : Reductions.reduce(op, x, axes, keepDims);
    }

    private static boolean isBoolean(Value x) {
        return x.dtype() == DType.BOOL;
    }

    private static boolean isInteger(Value x) {
        return Types.toDjl(x.dtype()).isInteger();
    }
}
