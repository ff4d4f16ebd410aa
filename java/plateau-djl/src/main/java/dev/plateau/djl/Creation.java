package dev.plateau.djl;

import static dev.plateau.djl.Failures.require;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import dev.plateau.DType;
import dev.plateau.InternalEager;
import dev.plateau.InternalEager.Value;
import dev.plateau.Tensor;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ShortBuffer;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** Values from data, and from nothing. */
final class Creation {
    private Creation() {}

    /** Leaves the buffer's position where it was. */
    static Value copyOf(InternalEager scope, Buffer data, Shape shape, DataType dataType) {
        DType dtype = Types.toNative(dataType);
        require(dtype != DType.STRING && shape.size() >= 0, "a buffer cannot fill %s of shape %s", dataType, shape);
        boolean isBytes = data instanceof ByteBuffer;
        DataType given = DataType.fromBuffer(data);
        boolean isSameKind = data instanceof ShortBuffer || given.isFloating() == dataType.isFloating();
        require(
                isBytes || (isSameKind && given.getNumOfBytes() == dataType.getNumOfBytes()),
                "a buffer of %s cannot fill an array of %s",
                given,
                dataType);
        long needed = shape.size() * (isBytes ? dataType.getNumOfBytes() : 1);
        require(
                data.remaining() >= needed,
                "%s of shape %s needs %d items, and the buffer has %d",
                dataType,
                shape,
                needed,
                data.remaining());
        return scope.copyOf(dtype, shape.getShape(), data);
    }

    static Value copyOfForeign(InternalEager scope, NDArray array) {
        if (array.getDataType() == DataType.STRING) {
            return strings(scope, array.toStringArray(), StandardCharsets.UTF_8, array.getShape());
        }
        return copyOf(scope, array.toByteBuffer(), array.getShape(), array.getDataType());
    }

    static Value strings(InternalEager scope, String[] texts, Charset charset, Shape shape) {
        byte[][] encoded =
                Arrays.stream(texts).map(text -> text.getBytes(charset)).toArray(byte[][]::new);
        try (Tensor tensor = Tensor.of(encoded, shape.getShape())) {
            return scope.copyOf(tensor);
        }
    }

    static Value full(InternalEager scope, DType dtype, long[] shape, Number value) {
        return scope.call("Fill", scope.vector(DType.INT64, shape), scope.scalar(dtype, value));
    }

    /** 0, 1, 2 and so on, as int64. */
    static Value count(InternalEager scope, long length) {
        require(length >= 0, "a length cannot be negative, got %d", length);
        return scope.scalar(DType.INT64, 0).call("Range", length, 1);
    }

    static Value range(InternalEager scope, DType dtype, double start, double stop, double step) {
        double steps = (stop - start) / step;
        require(Double.isFinite(steps), "there is no range from %s to %s in steps of %s", start, stop, step);
        return progression(scope, dtype, start, step, (long) Math.max(0, Math.ceil(steps)));
    }

    static Value linspace(InternalEager scope, double start, double stop, int count, boolean endpoint) {
        return progression(
                scope, DType.FLOAT32, start, (stop - start) / Math.max(1, endpoint ? count - 1 : count), count);
    }

    static Value eye(InternalEager scope, DType dtype, long rows, long columns, long diagonal) {
        Value wanted = Shapes.reshape(count(scope, rows).call("AddV2", diagonal), rows, 1);
        return Types.cast(wanted.call("Equal", count(scope, columns)), dtype);
    }

    static Value oneHot(Value indices, int depth, float on, float off, DType dtype) {
        InternalEager scope = indices.scope();
        return Types.cast(indices, DType.INT64)
                .call("OneHot", scope.scalar(DType.INT32, depth), scope.scalar(dtype, on), scope.scalar(dtype, off));
    }

    private static Value progression(InternalEager scope, DType dtype, double start, double step, long length) {
        return Types.cast(
                Types.cast(count(scope, length), DType.FLOAT64)
                        .call("Mul", step)
                        .call("AddV2", start),
                dtype);
    }
}
