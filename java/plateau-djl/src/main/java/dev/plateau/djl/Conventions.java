package dev.plateau.djl;

import ai.djl.ndarray.index.NDIndex;
import ai.djl.ndarray.types.Shape;
import dev.plateau.DType;
import dev.plateau.InternalEager;
import dev.plateau.InternalEager.Value;
import java.util.List;
import java.util.function.BinaryOperator;
import java.util.function.UnaryOperator;

/**
 * Everything on which DJL's PyTorch and TensorFlow engines disagree. This class has the answers for the first, and
 * {@link TensorFlowConventions} overrides them for the second.
 */
class Conventions {
    static final Conventions PYTORCH = new Conventions();

    /**
     * PyTorch's conventions too. This separate instance marks an image that was resized under them, and every array
     * that is computed from it.
     */
    static final Conventions RESIZED_AS_IN_PYTORCH = new Conventions();

    /** Chooses between an array's conventions and its manager's. TensorFlow's prevail. */
    Conventions or(Conventions other) {
        return other;
    }

    /** The name that {@code duplicate} and {@code toType} give their result. */
    String nameOfCopy(String name) {
        return name;
    }

    // Arithmetic

    /** Binds the second operand to a Java number. */
    UnaryOperator<Value> with(BinaryOperator<Value> function, Number number) {
        return Arithmetic.with(function, number);
    }

    Value divide(Value x, Value y) {
        return Arithmetic.DIVIDE.apply(x, y);
    }

    Value modulo(Value x, Value y) {
        return Arithmetic.MODULO.apply(x, y);
    }

    Value round(Value x) {
        return Arithmetic.rounded("Round", x);
    }

    Value cubeRoot(Value x) {
        return Arithmetic.cubeRoot(Types.toFloat(x));
    }

    /** Converts between degrees and radians. */
    Value scale(Value x, double numerator, double denominator) {
        return Types.toFloat(x).call("Mul", numerator / denominator);
    }

    Value matMul(Value x, Value y) {
        return Products.matMul(x, y);
    }

    // Reductions and order

    /** Max or Min. */
    Value extreme(String op, Value x, int[] axes, boolean keepDims) {
        return Reductions.extreme(op, x, axes, keepDims);
    }

    /** Sum or Prod. */
    Value accumulate(String op, Value x, int[] axes, boolean keepDims) {
        return Reductions.reduce(op, Types.widen(x), axes, keepDims);
    }

    Value mean(Value x, int[] axes, boolean keepDims) {
        return Reductions.reduce("Mean", Types.toFloat(x), axes, keepDims);
    }

    Value norm(Value x, int order, int[] axes, boolean keepDims) {
        return Reductions.norm(x, order, axes, keepDims);
    }

    Value cumSum(Value x) {
        return cumSum(Shapes.flatten(x), 0);
    }

    Value cumSum(Value x, int axis) {
        return Reductions.scan("Cumsum", Types.widen(x), axis);
    }

    /** Softmax or LogSoftmax. */
    Value softmax(String op, Value x, int axis) {
        return Reductions.softmax(op, x, axis);
    }

    /** ArgMax or ArgMin. */
    Value positionOfExtreme(String op, Value x, int axis) {
        return Reductions.positionOfExtreme(op, x, axis);
    }

    Value order(Value x, int axis, boolean ascending) {
        return Sorting.order(x, axis, ascending);
    }

    Value sort(Value x, int axis) {
        return Sorting.sort(x, axis);
    }

    // Shapes

    List<Value> split(Value x, long[] cuts, int axis) {
        return Shapes.split(x, cuts, axis);
    }

    Value squeeze(Value x, int[] axes) {
        return Shapes.squeeze(x, axes);
    }

    Value tile(Value x, long count) {
        return Shapes.repeatAll(x, count, true);
    }

    Value diagonal(Value x) {
        return Shapes.diagonal(x, 0, 0, 1);
    }

    /** The index that {@code get} reads from an array of this shape, with its bounds as Python takes them. */
    NDIndex resolve(NDIndex index, Shape shape) {
        return index;
    }

    // Images

    Value resize(Value image, int width, int height, int interpolation) {
        return Images.resize(Types.cast(image, DType.FLOAT32), width, height, interpolation, true);
    }

    Value toTensor(Value image) {
        return Types.cast(Images.channelsFirst(with(this::divide, 255.0).apply(image)), DType.FLOAT32);
    }

    /** Where {@code toTensor} puts the channels and {@code normalize} finds them, counted from the end. */
    int channelAxis() {
        return -3;
    }

    // Creation

    /** Converts an int argument of {@code full} or {@code arange} as the engine would. */
    double argument(int value) {
        return value;
    }

    Value range(InternalEager scope, DType dtype, double start, double stop, double step) {
        return Creation.range(scope, dtype, start, stop, step);
    }

    Value linspace(InternalEager scope, float start, float stop, int count, boolean endpoint) {
        return Creation.linspace(scope, start, stop, count, endpoint);
    }

    Value draw(InternalEager scope, Draws.Distribution distribution, DType dtype, long[] shape) {
        return Draws.floats(scope, distribution, dtype, shape);
    }
}
