package dev.plateau;

import java.lang.reflect.Array;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.function.Consumer;

/** Between tensors and Java's arrays of arrays. A row is an innermost array: numbers, or the elements of strings. */
final class NestedArrays {
    private NestedArrays() {}

    static Tensor toTensor(DType dtype, Object values) {
        long[] shape = shapeOf(dtype, values);
        Object rows = shape.length == 0 ? rowOfOne(dtype, values) : values;
        forEachRow(rows, shape, 0, row -> {}); // Refuses a ragged array before anything is allocated.
        if (dtype != DType.STRING) {
            return Tensor.createPlain(
                    dtype, shape, Tensor.countOf(shape), to -> forEachRow(rows, shape, 0, row -> write(row, to)));
        }
        List<byte[]> texts = new ArrayList<>();
        forEachRow(rows, shape, 0, row -> Collections.addAll(texts, (byte[][]) row));
        return Tensor.of(texts.toArray(new byte[0][]), shape);
    }

    static void fill(Tensor tensor, Object array) {
        long[] shape = tensor.shape;
        if (shape.length == 0 || rankOf(tensor.dtype(), array) != shape.length) {
            throw new IllegalArgumentException(
                    "cannot copy a " + tensor + " into a " + array.getClass().getSimpleName());
        }
        forEachRow(array, shape, 0, row -> {});
        if (tensor.dtype() != DType.STRING) {
            tensor.read(from -> forEachRow(array, shape, 0, row -> read(from, row)));
            return;
        }
        Iterator<byte[]> texts = Arrays.asList(tensor.toByteStrings()).iterator();
        forEachRow(array, shape, 0, row -> Arrays.setAll((byte[][]) row, i -> texts.next()));
    }

    private static Class<?> primitiveOf(DType dtype) {
        switch (dtype) {
            case FLOAT32:
                return float.class;
            case FLOAT64:
                return double.class;
            case INT32:
                return int.class;
            case INT64:
                return long.class;
            case BOOL:
                return boolean.class;
            case INT8:
            case UINT8:
            case STRING:
                return byte.class;
            default:
                throw new IllegalArgumentException("no Java array holds " + dtype + "; use a ByteBuffer");
        }
    }

    private static int rankOf(DType dtype, Object values) {
        int rank = dtype == DType.STRING ? -1 : 0;
        Class<?> element = values.getClass();
        for (; element.isArray(); element = element.getComponentType()) {
            rank++;
        }
        Class<?> wanted = primitiveOf(dtype);
        if (rank < 0
                || element
                        != (values.getClass().isArray()
                                ? wanted
                                : Array.get(Array.newInstance(wanted, 1), 0).getClass())) {
            throw new IllegalArgumentException(
                    "a " + values.getClass().getSimpleName() + " does not hold elements of " + dtype);
        }
        return rank;
    }

    private static long[] shapeOf(DType dtype, Object values) {
        long[] shape = new long[rankOf(dtype, values)];
        Object first = values;
        for (int axis = 0; axis < shape.length; axis++) {
            shape[axis] = Array.getLength(first);
            if (shape[axis] == 0) {
                break;
            }
            first = Array.get(first, 0);
        }
        return shape;
    }

    private static Object rowOfOne(DType dtype, Object scalar) {
        Object row = Array.newInstance(dtype == DType.STRING ? byte[].class : primitiveOf(dtype), 1);
        Array.set(row, 0, scalar);
        return row;
    }

    private static void forEachRow(Object array, long[] shape, int axis, Consumer<Object> visit) {
        if (shape.length > 0 && Array.getLength(array) != shape[axis]) {
            throw new IllegalArgumentException("expected the shape " + Arrays.toString(shape)
                    + ", got an array of length " + Array.getLength(array) + " on axis " + axis);
        }
        if (axis >= shape.length - 1) {
            visit.accept(array);
            return;
        }
        for (Object inner : (Object[]) array) {
            forEachRow(inner, shape, axis + 1, visit);
        }
    }

    private static void write(Object row, ByteBuffer to) {
        if (row instanceof float[]) {
            skip(to, to.asFloatBuffer().put((float[]) row), Float.BYTES);
        } else if (row instanceof double[]) {
            skip(to, to.asDoubleBuffer().put((double[]) row), Double.BYTES);
        } else if (row instanceof int[]) {
            skip(to, to.asIntBuffer().put((int[]) row), Integer.BYTES);
        } else if (row instanceof long[]) {
            skip(to, to.asLongBuffer().put((long[]) row), Long.BYTES);
        } else if (row instanceof byte[]) {
            to.put((byte[]) row);
        } else {
            for (boolean value : (boolean[]) row) {
                to.put((byte) (value ? 1 : 0));
            }
        }
    }

    private static void read(ByteBuffer from, Object row) {
        if (row instanceof float[]) {
            skip(from, from.asFloatBuffer().get((float[]) row), Float.BYTES);
        } else if (row instanceof double[]) {
            skip(from, from.asDoubleBuffer().get((double[]) row), Double.BYTES);
        } else if (row instanceof int[]) {
            skip(from, from.asIntBuffer().get((int[]) row), Integer.BYTES);
        } else if (row instanceof long[]) {
            skip(from, from.asLongBuffer().get((long[]) row), Long.BYTES);
        } else if (row instanceof byte[]) {
            from.get((byte[]) row);
        } else {
            boolean[] values = (boolean[]) row;
            for (int i = 0; i < values.length; i++) {
                values[i] = from.get() != 0;
            }
        }
    }

    /** Advances the byte buffer by as much as its typed view has advanced. */
    private static void skip(ByteBuffer bytes, Buffer view, int elementSize) {
        bytes.position(bytes.position() + view.position() * elementSize);
    }
}
