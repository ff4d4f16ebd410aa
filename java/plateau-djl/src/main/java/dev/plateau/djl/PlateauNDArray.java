package dev.plateau.djl;

import static dev.plateau.djl.Failures.require;
import static dev.plateau.djl.Failures.unsupported;

import ai.djl.Device;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.internal.NDArrayEx;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import ai.djl.ndarray.types.SparseFormat;
import dev.plateau.DType;
import dev.plateau.InternalEager.Value;
import dev.plateau.Tensor;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.util.Arrays;
import java.util.List;
import java.util.function.UnaryOperator;

/** DJL's methods of an array, each handed to the class that has its maths. */
final class PlateauNDArray extends ManagedArray {
    PlateauNDArray(Cell cell, boolean ownsCell, Conventions inherited) {
        super(cell, ownsCell, inherited);
    }

    @Override
    public NDArrayEx getNDArrayInternal() {
        return new PlateauNDArrayEx(this);
    }

    // Copies and conversions

    @Override
    public ByteBuffer toByteBuffer(boolean tryDirect) {
        if (getDataType() == DataType.STRING) {
            throw unsupported("toByteBuffer of strings");
        }
        return Scopes.unrecorded(scope -> read(scope, this).toBytes());
    }

    @Override
    public String[] toStringArray(Charset charset) {
        return Scopes.unrecorded(scope -> {
            try (Tensor tensor = read(scope, this).toTensor()) {
                return Arrays.stream(tensor.toByteStrings())
                        .map(text -> new String(text, charset))
                        .toArray(String[]::new);
            }
        });
    }

    @Override
    public void set(Buffer buffer) {
        update(x -> Creation.copyOf(x.scope(), buffer, getShape(), getDataType()));
    }

    /** No gradient passes through it, as in the other engines. */
    @Override
    public NDArray duplicate() {
        return named(stopGradient());
    }

    @Override
    public NDArray toDevice(Device device, boolean copy) {
        PlateauNDManager.checkDevice(device);
        return toType(getDataType(), copy);
    }

    @Override
    public NDArray toType(DataType dataType, boolean copy) {
        return dataType == getDataType() && !copy ? this : named(map(x -> Types.cast(x, Types.toNative(dataType))));
    }

    @Override
    public NDArray toDense() {
        return toType(getDataType(), true);
    }

    @Override
    public NDArray stopGradient() {
        return map(x -> x.call("StopGradient"));
    }

    @Override
    public NDArray oneHot(int depth, float on, float off, DataType dataType) {
        return map(x -> Creation.oneHot(x, depth, on, off, Types.toNative(dataType)));
    }

    // Comparisons and logic

    @Override
    public boolean contentEquals(Number number) {
        return number != null
                && getDataType() != DataType.BOOLEAN
                && holdsEverywhere(conventions().with(Arithmetic.EQUAL, number));
    }

    @Override
    public boolean contentEquals(NDArray other) {
        return other != null
                && shapeEquals(other)
                && getDataType() == other.getDataType()
                && holdsEverywhere(Arithmetic.with(Arithmetic.EQUAL, other));
    }

    @Override
    public NDArray eq(Number number) {
        return zip(number, Arithmetic.EQUAL);
    }

    @Override
    public NDArray eq(NDArray other) {
        return zip(other, Arithmetic.EQUAL);
    }

    @Override
    public NDArray neq(Number number) {
        return zip(number, Arithmetic.NOT_EQUAL);
    }

    @Override
    public NDArray neq(NDArray other) {
        return zip(other, Arithmetic.NOT_EQUAL);
    }

    @Override
    public NDArray gt(Number number) {
        return zip(number, Arithmetic.GREATER);
    }

    @Override
    public NDArray gt(NDArray other) {
        return zip(other, Arithmetic.GREATER);
    }

    @Override
    public NDArray gte(Number number) {
        return zip(number, Arithmetic.GREATER_EQUAL);
    }

    @Override
    public NDArray gte(NDArray other) {
        return zip(other, Arithmetic.GREATER_EQUAL);
    }

    @Override
    public NDArray lt(Number number) {
        return zip(number, Arithmetic.LESS);
    }

    @Override
    public NDArray lt(NDArray other) {
        return zip(other, Arithmetic.LESS);
    }

    @Override
    public NDArray lte(Number number) {
        return zip(number, Arithmetic.LESS_EQUAL);
    }

    @Override
    public NDArray lte(NDArray other) {
        return zip(other, Arithmetic.LESS_EQUAL);
    }

    @Override
    public NDArray logicalAnd(NDArray other) {
        return zip(other, (x, y) -> Arithmetic.logic("LogicalAnd", x, y));
    }

    @Override
    public NDArray logicalOr(NDArray other) {
        return zip(other, (x, y) -> Arithmetic.logic("LogicalOr", x, y));
    }

    @Override
    public NDArray logicalXor(NDArray other) {
        return zip(other, (x, y) -> Arithmetic.logic("NotEqual", x, y));
    }

    @Override
    public NDArray logicalNot() {
        return map(x -> Types.cast(x, DType.BOOL).call("LogicalNot"));
    }

    @Override
    public NDArray isInfinite() {
        return inFloats("IsInf");
    }

    @Override
    public NDArray isNaN() {
        return inFloats("IsNan");
    }

    // Arithmetic

    @Override
    public NDArray add(Number number) {
        return zip(number, Arithmetic.ADD);
    }

    @Override
    public NDArray add(NDArray other) {
        return zip(other, Arithmetic.ADD);
    }

    @Override
    public NDArray addi(Number number) {
        return update(number, Arithmetic.ADD);
    }

    @Override
    public NDArray addi(NDArray other) {
        return update(Arithmetic.with(Arithmetic.ADD, other));
    }

    @Override
    public NDArray sub(Number number) {
        return zip(number, Arithmetic.SUBTRACT);
    }

    @Override
    public NDArray sub(NDArray other) {
        return zip(other, Arithmetic.SUBTRACT);
    }

    @Override
    public NDArray subi(Number number) {
        return update(number, Arithmetic.SUBTRACT);
    }

    @Override
    public NDArray subi(NDArray other) {
        return update(Arithmetic.with(Arithmetic.SUBTRACT, other));
    }

    @Override
    public NDArray mul(Number number) {
        return zip(number, Arithmetic.MULTIPLY);
    }

    @Override
    public NDArray mul(NDArray other) {
        return zip(other, Arithmetic.MULTIPLY);
    }

    @Override
    public NDArray muli(Number number) {
        return update(number, Arithmetic.MULTIPLY);
    }

    @Override
    public NDArray muli(NDArray other) {
        return update(Arithmetic.with(Arithmetic.MULTIPLY, other));
    }

    @Override
    public NDArray div(Number number) {
        return zip(number, conventions()::divide);
    }

    @Override
    public NDArray div(NDArray other) {
        return zip(other, conventions()::divide);
    }

    @Override
    public NDArray divi(Number number) {
        return update(number, conventions()::divide);
    }

    @Override
    public NDArray divi(NDArray other) {
        return update(Arithmetic.with(conventions()::divide, other));
    }

    @Override
    public NDArray mod(Number number) {
        return zip(number, conventions()::modulo);
    }

    @Override
    public NDArray mod(NDArray other) {
        return zip(other, conventions()::modulo);
    }

    @Override
    public NDArray modi(Number number) {
        return update(number, conventions()::modulo);
    }

    @Override
    public NDArray modi(NDArray other) {
        return update(Arithmetic.with(conventions()::modulo, other));
    }

    @Override
    public NDArray pow(Number number) {
        return zip(number, Arithmetic.POWER);
    }

    @Override
    public NDArray pow(NDArray other) {
        return zip(other, Arithmetic.POWER);
    }

    @Override
    public NDArray powi(Number number) {
        return update(number, Arithmetic.POWER);
    }

    @Override
    public NDArray powi(NDArray other) {
        return update(Arithmetic.with(Arithmetic.POWER, other));
    }

    @Override
    public NDArray maximum(Number number) {
        return zip(number, Arithmetic.MAXIMUM);
    }

    @Override
    public NDArray maximum(NDArray other) {
        return zip(other, Arithmetic.MAXIMUM);
    }

    @Override
    public NDArray minimum(Number number) {
        return zip(number, Arithmetic.MINIMUM);
    }

    @Override
    public NDArray minimum(NDArray other) {
        return zip(other, Arithmetic.MINIMUM);
    }

    @Override
    public NDArray xlogy(NDArray other) {
        return zip(other, Arithmetic.XLOGY);
    }

    @Override
    public NDArray atan2(NDArray other) {
        return zip(other, Arithmetic.ATAN2);
    }

    @Override
    public NDArray clip(Number min, Number max) {
        return map(x -> Arithmetic.clip(x, min, max));
    }

    @Override
    public NDArray sign() {
        return map(x -> x.call("Sign"));
    }

    @Override
    public NDArray signi() {
        return update(x -> x.call("Sign"));
    }

    @Override
    public NDArray neg() {
        return map(x -> x.call("Neg"));
    }

    @Override
    public NDArray negi() {
        return update(x -> x.call("Neg"));
    }

    @Override
    public NDArray abs() {
        return map(x -> x.call("Abs"));
    }

    @Override
    public NDArray square() {
        return map(x -> x.call("Square"));
    }

    @Override
    public NDArray floor() {
        return map(x -> Arithmetic.rounded("Floor", x));
    }

    @Override
    public NDArray ceil() {
        return map(x -> Arithmetic.rounded("Ceil", x));
    }

    @Override
    public NDArray round() {
        return map(conventions()::round);
    }

    @Override
    public NDArray trunc() {
        return map(Arithmetic::truncate);
    }

    @Override
    public NDArray cbrt() {
        return map(conventions()::cubeRoot);
    }

    @Override
    public NDArray sqrt() {
        return inFloats("Sqrt");
    }

    @Override
    public NDArray exp() {
        return inFloats("Exp");
    }

    @Override
    public NDArray log() {
        return inFloats("Log");
    }

    @Override
    public NDArray erf() {
        return inFloats("Erf");
    }

    @Override
    public NDArray erfinv() {
        return inFloats("Erfinv");
    }

    @Override
    public NDArray sin() {
        return inFloats("Sin");
    }

    @Override
    public NDArray cos() {
        return inFloats("Cos");
    }

    @Override
    public NDArray tan() {
        return inFloats("Tan");
    }

    @Override
    public NDArray asin() {
        return inFloats("Asin");
    }

    @Override
    public NDArray acos() {
        return inFloats("Acos");
    }

    @Override
    public NDArray atan() {
        return inFloats("Atan");
    }

    @Override
    public NDArray sinh() {
        return inFloats("Sinh");
    }

    @Override
    public NDArray cosh() {
        return inFloats("Cosh");
    }

    @Override
    public NDArray tanh() {
        return inFloats("Tanh");
    }

    @Override
    public NDArray asinh() {
        return inFloats("Asinh");
    }

    @Override
    public NDArray acosh() {
        return inFloats("Acosh");
    }

    @Override
    public NDArray atanh() {
        return inFloats("Atanh");
    }

    @Override
    public NDArray gammaln() {
        return inFloats("Lgamma");
    }

    @Override
    public NDArray log10() {
        return map(x -> Types.toFloat(x).call("Log").call("RealDiv", Math.log(10)));
    }

    @Override
    public NDArray log2() {
        return map(x -> Types.toFloat(x).call("Log").call("RealDiv", Math.log(2)));
    }

    @Override
    public NDArray toDegrees() {
        return map(x -> conventions().scale(x, 180, Math.PI));
    }

    @Override
    public NDArray toRadians() {
        return map(x -> conventions().scale(x, Math.PI, 180));
    }

    // Reductions

    @Override
    public NDArray max() {
        return max(everyAxis(), false);
    }

    @Override
    public NDArray max(int[] axes, boolean keepDims) {
        return map(x -> conventions().extreme("Max", x, axes, keepDims));
    }

    @Override
    public NDArray min() {
        return min(everyAxis(), false);
    }

    @Override
    public NDArray min(int[] axes, boolean keepDims) {
        return map(x -> conventions().extreme("Min", x, axes, keepDims));
    }

    /** Both conventions widen integers here. */
    @Override
    public NDArray sum() {
        return map(x -> Reductions.reduce("Sum", Types.widen(x), Reductions.ALL, false));
    }

    @Override
    public NDArray sum(int[] axes, boolean keepDims) {
        return map(x -> conventions().accumulate("Sum", x, axes, keepDims));
    }

    @Override
    public NDArray prod() {
        return prod(everyAxis(), false);
    }

    @Override
    public NDArray prod(int[] axes, boolean keepDims) {
        return map(x -> conventions().accumulate("Prod", x, axes, keepDims));
    }

    @Override
    public NDArray mean() {
        return mean(everyAxis(), false);
    }

    @Override
    public NDArray mean(int[] axes, boolean keepDims) {
        return map(x -> conventions().mean(x, axes, keepDims));
    }

    @Override
    public NDArray argMax() {
        return map(x -> conventions().positionOfExtreme("ArgMax", Shapes.flatten(x), 0));
    }

    @Override
    public NDArray argMax(int axis) {
        return map(x -> conventions().positionOfExtreme("ArgMax", x, axis));
    }

    @Override
    public NDArray argMin() {
        return map(x -> conventions().positionOfExtreme("ArgMin", Shapes.flatten(x), 0));
    }

    @Override
    public NDArray argMin(int axis) {
        return map(x -> conventions().positionOfExtreme("ArgMin", x, axis));
    }

    @Override
    public NDArray cumSum() {
        return map(conventions()::cumSum);
    }

    @Override
    public NDArray cumSum(int axis) {
        return map(x -> conventions().cumSum(x, axis));
    }

    @Override
    public NDArray cumProd(int axis) {
        return map(x -> Reductions.scan("Cumprod", Types.widen(x), axis));
    }

    @Override
    public NDArray cumProd(int axis, DataType dataType) {
        return map(x -> Reductions.scan("Cumprod", Types.cast(x, Types.toNative(dataType)), axis));
    }

    @Override
    public NDArray norm(boolean keepDims) {
        return norm(2, everyAxis(), keepDims);
    }

    @Override
    public NDArray norm(int order, int[] axes, boolean keepDims) {
        return map(x -> conventions().norm(x, order, axes, keepDims));
    }

    @Override
    public NDArray normalize(double order, long axis, double epsilon) {
        return map(x -> Reductions.normalize(x, order, axis, epsilon));
    }

    @Override
    public NDArray softmax(int axis) {
        return map(x -> conventions().softmax("Softmax", x, axis));
    }

    @Override
    public NDArray logSoftmax(int axis) {
        return map(x -> conventions().softmax("LogSoftmax", x, axis));
    }

    // Matrices

    @Override
    public NDArray dot(NDArray other) {
        return zip(other, Products::dot);
    }

    @Override
    public NDArray matMul(NDArray other) {
        return zip(other, conventions()::matMul);
    }

    @Override
    public NDArray batchMatMul(NDArray other) {
        return zip(other, Products::matMul);
    }

    @Override
    public NDArray batchDot(NDArray other) {
        return zip(other, Products::matMul);
    }

    @Override
    public NDArray inverse() {
        return inFloats("MatrixInverse");
    }

    @Override
    public NDArray trace(int offset, int axis1, int axis2) {
        return map(x -> Types.widen(Shapes.diagonal(x, offset, axis1, axis2)).call("Sum", new long[] {-1}));
    }

    // Shapes

    @Override
    public NDArray reshape(Shape shape) {
        return map(x -> Shapes.reshape(x, shape.getShape()));
    }

    @Override
    public NDArray flatten() {
        return map(Shapes::flatten);
    }

    @Override
    public NDArray flatten(int firstAxis, int lastAxis) {
        return map(x -> Shapes.flatten(x, firstAxis, lastAxis));
    }

    @Override
    public NDArray expandDims(int axis) {
        return map(x -> Shapes.expand(x, axis));
    }

    @Override
    public NDArray squeeze(int[] axes) {
        return map(x -> conventions().squeeze(x, axes));
    }

    @Override
    public NDArray broadcast(Shape shape) {
        return map(x -> Shapes.broadcast(x, shape.getShape()));
    }

    @Override
    public NDArray transpose() {
        return map(Shapes::reverseAxes);
    }

    @Override
    public NDArray transpose(int... axes) {
        return map(x -> Shapes.transpose(x, Shapes.axes(axes, x.rank())));
    }

    @Override
    public NDArray swapAxes(int axis1, int axis2) {
        return map(x -> Shapes.swap(x, axis1, axis2));
    }

    @Override
    public NDArray flip(int... axes) {
        return map(x -> Shapes.flip(x, axes));
    }

    @Override
    public NDArray rotate90(int times, int[] axes) {
        return map(x -> Shapes.rotate(x, times, axes));
    }

    @Override
    public NDArray pad(Shape padding, double value) {
        return map(x -> Shapes.pad(x, padding.getShape(), value));
    }

    @Override
    public NDList split(long sections, int axis) {
        long length = size(Shapes.axis(axis, getShape().dimension()));
        require(
                sections > 0 && length % sections == 0,
                "cannot split a length of %d in %d equal parts",
                length,
                sections);
        long[] starts = new long[Math.toIntExact(sections)];
        Arrays.setAll(starts, i -> i * (length / sections));
        return split(starts, axis);
    }

    @Override
    public NDList split(long[] indices, int axis) {
        return mapToList(x -> conventions().split(x, indices, axis));
    }

    @Override
    public NDArray tile(long count) {
        return map(x -> conventions().tile(x, count));
    }

    @Override
    public NDArray tile(int axis, long count) {
        return map(x -> Shapes.repeatAxis(x, axis, count, true));
    }

    @Override
    public NDArray tile(long[] counts) {
        return map(x -> Shapes.repeat(x, counts, true));
    }

    @Override
    public NDArray tile(Shape shape) {
        return map(x -> Shapes.repeatToShape(x, shape.getShape(), true));
    }

    @Override
    public NDArray repeat(long count) {
        return map(x -> Shapes.repeatAll(x, count, false));
    }

    @Override
    public NDArray repeat(int axis, long count) {
        return map(x -> Shapes.repeatAxis(x, axis, count, false));
    }

    @Override
    public NDArray repeat(long[] counts) {
        return map(x -> Shapes.repeat(x, counts, false));
    }

    @Override
    public NDArray repeat(Shape shape) {
        return map(x -> Shapes.repeatToShape(x, shape.getShape(), false));
    }

    // Indexing and sorting

    @Override
    public NDArray gather(NDArray index, int axis) {
        return zip(index, (x, y) -> Indexing.gather(x, y, axis));
    }

    @Override
    public NDArray gatherNd(NDArray index) {
        return zip(index, Indexing::gatherNd);
    }

    @Override
    public NDArray take(NDManager manager, NDArray index) {
        return PlateauNDManager.own(manager)
                .make(inheritedFrom(this), scope -> Indexing.take(read(scope, this), read(scope, index)));
    }

    @Override
    public NDArray put(NDArray index, NDArray value) {
        return zip(index, (x, y) -> Indexing.put(x, y, read(x.scope(), value)));
    }

    @Override
    public NDArray scatter(NDArray index, NDArray value, int axis) {
        return zip(index, (x, y) -> Indexing.scatter(x, y, read(x.scope(), value), axis));
    }

    @Override
    public NDArray booleanMask(NDArray mask, int axis) {
        return zip(mask, (x, y) -> Indexing.mask(x, y, axis));
    }

    @Override
    public NDArray sequenceMask(NDArray lengths, float value) {
        return zip(lengths, (x, y) -> Indexing.maskSequences(x, y, value));
    }

    @Override
    public NDArray sequenceMask(NDArray lengths) {
        return sequenceMask(lengths, 0);
    }

    @Override
    public NDArray nonzero() {
        return map(Indexing::nonzero);
    }

    @Override
    public NDArray argSort(int axis, boolean ascending) {
        return map(x -> conventions().order(x, axis, ascending));
    }

    @Override
    public NDArray sort() {
        return sort(-1);
    }

    @Override
    public NDArray sort(int axis) {
        return map(x -> conventions().sort(x, axis));
    }

    @Override
    public NDList topK(int k, int axis, boolean largest, boolean sorted) {
        return mapToList(x -> Sorting.top(x, k, axis, largest));
    }

    @Override
    public NDArray percentile(Number percent) {
        return percentile(percent, Reductions.ALL);
    }

    @Override
    public NDArray percentile(Number percent, int[] axes) {
        return map(x -> Sorting.percentile(x, percent.doubleValue(), axes));
    }

    @Override
    public NDArray median() {
        return percentile(50);
    }

    @Override
    public NDArray median(int[] axes) {
        return percentile(50, axes);
    }

    @Override
    public NDList unique(Integer axis, boolean sorted, boolean returnInverse, boolean returnCounts) {
        return mapToList(x -> {
            List<Value> all = Sorting.unique(x, axis);
            Value none = x.scope().vector(DType.INT64);
            return Arrays.asList(all.get(0), returnInverse ? all.get(1) : none, returnCounts ? all.get(2) : none);
        });
    }

    // These implement methods that DJL has gained since 0.32.

    public NDArray diff(int times, int axis) {
        return map(x -> Reductions.differences(x, times, axis));
    }

    public NDArray diagonal() {
        return map(conventions()::diagonal);
    }

    public NDArray diagonal(int offset) {
        return diagonal(offset, 0, 1);
    }

    public NDArray diagonal(int offset, int axis1, int axis2) {
        return map(x -> Shapes.diagonal(x, offset, axis1, axis2));
    }

    public NDArray roll(long[] shifts, int[] axes) {
        return map(x -> Shapes.roll(x, shifts, axes));
    }

    // Left out

    @Override
    public NDArray toSparse(SparseFormat format) {
        throw unsupported("toSparse");
    }

    @Override
    public NDArray complex() {
        throw unsupported("complex");
    }

    @Override
    public NDArray real() {
        throw unsupported("real");
    }

    @Override
    public NDArray conj() {
        throw unsupported("conj");
    }

    @Override
    public NDArray fft(long length, long axis) {
        throw unsupported("fft");
    }

    @Override
    public NDArray ifft(long length, long axis) {
        throw unsupported("ifft");
    }

    @Override
    public NDArray rfft(long length, long axis) {
        throw unsupported("rfft");
    }

    @Override
    public NDArray irfft(long length, long axis) {
        throw unsupported("irfft");
    }

    @Override
    public NDArray fft2(long[] sizes, long[] axes) {
        throw unsupported("fft2");
    }

    @Override
    public NDArray ifft2(long[] sizes, long[] axes) {
        throw unsupported("ifft2");
    }

    @Override
    public NDArray stft(long length, long hop, boolean center, NDArray window, boolean normalize, boolean complex) {
        throw unsupported("stft");
    }

    private int[] everyAxis() {
        int[] axes = new int[getShape().dimension()];
        Arrays.setAll(axes, axis -> axis);
        return axes;
    }

    private NDArray inFloats(String op) {
        return map(x -> Types.toFloat(x).call(op));
    }

    private NDArray named(NDArray copy) {
        copy.setName(conventions().nameOfCopy(getName()));
        return copy;
    }

    private boolean holdsEverywhere(UnaryOperator<Value> test) {
        return Scopes.unrecorded(scope -> Reductions.reduce("All", test.apply(read(scope, this)), Reductions.ALL, false)
                        .toBytes()
                        .get()
                != 0);
    }
}
