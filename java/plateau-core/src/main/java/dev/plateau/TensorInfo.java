package dev.plateau;

import java.util.Arrays;
import java.util.Optional;

/** What a model declares about a tensor. Its shape may be wrong, and a run does not check it. */
public final class TensorInfo {
    private final String name;
    private final DType dtype;
    private final long[] shape;
    private final boolean hasDefault;
    private final boolean hasRows;

    TensorInfo(String name, boolean hasDefault, boolean hasRows, Reply reply) {
        this.name = name;
        this.hasDefault = hasDefault;
        this.hasRows = hasRows;
        this.dtype = DType.fromNumber(reply.number());
        this.shape = reply.shape();
    }

    /** Its name in the graph, such as "scores:0". */
    public String name() {
        return name;
    }

    public DType dtype() {
        return dtype;
    }

    /** With -1 for an unknown dimension, and empty if the rank is unknown. */
    public Optional<long[]> shape() {
        return Optional.ofNullable(shape).map(long[]::clone);
    }

    /** Whether a call may leave out this input of a signature. */
    public boolean hasDefault() {
        return hasDefault;
    }

    /** False if this is no entry of a signature, or if its first axis is known not to count the rows of a batch. */
    public boolean hasRows() {
        return hasRows;
    }

    @Override
    public String toString() {
        return name + " " + dtype + (shape == null ? "" : Arrays.toString(shape));
    }
}
