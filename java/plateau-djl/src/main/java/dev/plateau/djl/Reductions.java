package dev.plateau.djl;

import static dev.plateau.djl.Failures.require;

import dev.plateau.DType;
import dev.plateau.InternalEager.Value;

/** Functions that combine the elements along axes. No axes means all of them. */
final class Reductions {
    static final int[] ALL = {};

    private Reductions() {}

    static Value reduce(String op, Value x, int[] axes, boolean keepDims) {
        return x.call(keepDims ? op + "; keep_dims = true" : op, resolve(x, axes));
    }

    static Value extreme(String op, Value x, int[] axes, boolean keepDims) {
        for (long axis : resolve(x, axes)) {
            require(x.dim((int) axis) > 0, "there is no extreme along axis %d of %s", axis, x);
        }
        return reduce(op, x, axes, keepDims);
    }

    /** Points at a NaN if there is one, since that is what max and min give. */
    static Value positionOfExtreme(String op, Value x, int axis) {
        Value position = positionAmongNumbers(op, x, axis);
        if (!Sorting.mayHaveNaN(x)) {
            return position;
        }
        Value isNaN = x.call("IsNan");
        return reduce("Any", isNaN, new int[] {axis}, false)
                .call("SelectV2", positionAmongNumbers("ArgMax", isNaN, axis), position);
    }

    /** The ops pass over a NaN. */
    static Value positionAmongNumbers(String op, Value x, int axis) {
        Value array = Shapes.atLeastVector(x.dtype() == DType.BOOL ? Types.widen(x) : x);
        int at = Shapes.axis(axis, array.rank());
        require(array.dim(at) > 0, "there is no extreme along axis %d of %s", axis, x);
        return array.call(op, x.scope().scalar(DType.INT32, at));
    }

    static Value scan(String op, Value x, int axis) {
        Value array = Shapes.atLeastVector(x);
        return Shapes.reshape(
                array.call(op, x.scope().scalar(DType.INT32, Shapes.axis(axis, array.rank()))), x.shape());
    }

    /** The norm of the elements as a vector, however many axes they span. */
    static Value norm(Value x, double order, int[] axes, boolean keepDims) {
        Value floats = Types.toFloat(x);
        if (order == 2) {
            return reduce("EuclideanNorm", floats, axes, keepDims);
        }
        if (order == 0) {
            return reduce("Sum", Types.cast(floats.call("NotEqual", 0), floats.dtype()), axes, keepDims);
        }
        if (Double.isInfinite(order)) {
            return extreme(order > 0 ? "Max" : "Min", floats.call("Abs"), axes, keepDims);
        }
        Value sum = reduce("Sum", floats.call("Abs").call("Pow", order), axes, keepDims);
        // A root is infinitely steep at 0, which would make the gradient NaN.
        Value radicand = sum.call("Equal", 0).call("SelectV2", sum.call("StopGradient"), sum);
        return radicand.call("Pow", 1 / order);
    }

    static Value normalize(Value x, double order, long axis, double epsilon) {
        int[] axes = {Shapes.axis(axis, x.rank())};
        return Types.toFloat(x).call("RealDiv", norm(x, order, axes, true).call("Maximum", epsilon));
    }

    /** Softmax or LogSoftmax, whose ops work on the last axis. */
    static Value softmax(String op, Value x, int axis) {
        Value logits = Shapes.atLeastVector(Types.toFloat(x));
        return Shapes.reshape(Shapes.swap(Shapes.swap(logits, axis, -1).call(op), axis, -1), x.shape());
    }

    static Value differences(Value x, int times, int onAxis) {
        require(times >= 0, "cannot take differences %d times", times);
        int axis = Shapes.axis(onAxis, x.rank());
        Value result = x;
        for (int i = 0; i < times && result.dim(axis) > 0; i++) {
            long length = result.dim(axis);
            result = Arithmetic.SUBTRACT.apply(
                    Shapes.slice(result, axis, 1, length, 1), Shapes.slice(result, axis, 0, length - 1, 1));
        }
        return result;
    }

    static long[] resolve(Value x, int[] axes) {
        if (x.rank() == 0) {
            Shapes.axes(axes, 1); // A scalar may be given the axis 0 or -1.
        }
        return axes.length == 0 || x.rank() == 0 ? Shapes.axesFrom(0, x.rank()) : Shapes.axes(axes, x.rank());
    }
}
