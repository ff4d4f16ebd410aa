package org.tensorflow;

import dev.plateau.TensorInfo;

/** One output of an operation, to feed or to fetch. */
public final class Output<T> implements Operand<T> {
    final GraphOperation operation;
    private final int index;

    Output(GraphOperation operation, int index) {
        this.operation = operation;
        this.index = index;
    }

    public Operation op() {
        return operation;
    }

    public int index() {
        return index;
    }

    /** As far as the model declares it or Plateau can infer it. */
    public Shape shape() {
        return new Shape(info().shape().orElse(null));
    }

    public DataType dataType() {
        return DataType.of(info().dtype());
    }

    /** Always throws: only eager mode has values outside a run. */
    public Tensor<T> tensor() {
        throw new IllegalStateException("an output of a graph has no value; fetch it in a session");
    }

    @Override
    public Output<T> asOutput() {
        return this;
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof Output
                && index == ((Output<?>) other).index
                && operation.equals(((Output<?>) other).operation);
    }

    @Override
    public int hashCode() {
        return 31 * operation.hashCode() + index;
    }

    @Override
    public String toString() {
        return "<" + operation.type() + " '" + operation.name() + ":" + index + "' shape=" + shape() + " dtype="
                + dataType() + ">";
    }

    private TensorInfo info() {
        return operation.open().outputs().get(index);
    }
}
