package org.tensorflow;

import java.util.Arrays;
import java.util.stream.Collectors;

/** A shape that may be known only in part. An unknown dimension is -1. */
public final class Shape {
    /** Null if the rank is unknown. */
    final long[] dims;

    Shape(long[] dims) {
        this.dims = dims;
    }

    public static Shape unknown() {
        return new Shape(null);
    }

    public static Shape scalar() {
        return new Shape(new long[0]);
    }

    public static Shape make(long first, long... others) {
        long[] dims = new long[1 + others.length];
        Arrays.setAll(dims, axis -> axis == 0 ? first : others[axis - 1]);
        return new Shape(dims);
    }

    /** The rank, or -1 if it is unknown. */
    public int numDimensions() {
        return dims == null ? -1 : dims.length;
    }

    public long size(int axis) {
        return dims[axis];
    }

    /** A shape that is not fully known equals only itself. */
    @Override
    public boolean equals(Object other) {
        return this == other
                || (other instanceof Shape
                        && dims != null
                        && Arrays.stream(dims).noneMatch(dim -> dim == -1)
                        && Arrays.equals(dims, ((Shape) other).dims));
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(dims);
    }

    @Override
    public String toString() {
        return dims == null
                ? "<unknown>"
                : Arrays.stream(dims)
                        .mapToObj(dim -> dim == -1 ? "?" : Long.toString(dim))
                        .collect(Collectors.joining(", ", "[", "]"));
    }
}
