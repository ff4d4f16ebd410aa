package dev.plateau.spark;

import dev.plateau.Tensor;
import dev.plateau.TensorInfo;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.function.Supplier;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;

/** Makes a column of one output of a signature. An output of unknown rank gives flat arrays. */
final class OutputColumn implements Serializable {
    private static final long serialVersionUID = 1;

    final String key;
    final String column;
    final RowShape shape;
    private final Element element;

    /** An output can count rows on its first axis only if some input does: {@code fedInRows}. */
    OutputColumn(String key, TensorInfo output, String column, boolean fedInRows) {
        this.key = key;
        this.column = column;
        this.shape = new RowShape(output, fedInRows && output.hasRows());
        this.element = Element.of(output.dtype(), "the output '" + key + "'");
    }

    DataType type() {
        DataType type = element.sparkType;
        for (int axis = 0; axis < depth(); axis++) {
            type = DataTypes.createArrayType(type, false);
        }
        return type;
    }

    /** Returns each row's value. Throws {@link BadRowException} if the tensor cannot be shared out so. */
    Object[] split(Tensor tensor, int rows) {
        long[] dims = rowDims(tensor.shape(), rows);
        Supplier<Object> elements = elementsOf(tensor);
        Object[] values = new Object[rows];
        Arrays.setAll(values, row -> nest(elements, dims, 0));
        return values;
    }

    private int depth() {
        return shape.rank() < 0 ? 1 : shape.rank();
    }

    private long[] rowDims(long[] whole, int rows) {
        boolean countsRows = shape.hasBatchAxis && whole.length > 0 && whole[0] == rows;
        long[] dims = countsRows ? Arrays.copyOfRange(whole, 1, whole.length) : whole;
        if (shape.rank() < 0 && (countsRows || rows == 1)) {
            return new long[] {RowShape.countOf(dims)};
        }
        if (countsRows != shape.hasBatchAxis || dims.length != shape.rank()) {
            throw new BadRowException("output '" + key + "': expected " + shape + " for each row, got "
                    + Arrays.toString(whole) + " for " + rows);
        }
        return dims;
    }

    private Supplier<Object> elementsOf(Tensor tensor) {
        if (element == Element.STRING) {
            return Arrays.asList(tensor.toByteStrings()).iterator()::next;
        }
        ByteBuffer bytes = ByteBuffer.allocate(tensor.byteSize()).order(ByteOrder.nativeOrder());
        tensor.writeTo(bytes);
        bytes.flip();
        return () -> element.get(bytes);
    }

    private static Object nest(Supplier<Object> elements, long[] dims, int axis) {
        if (axis == dims.length) {
            return elements.get();
        }
        Object[] items = new Object[Math.toIntExact(dims[axis])];
        Arrays.setAll(items, i -> nest(elements, dims, axis + 1));
        return items;
    }
}
