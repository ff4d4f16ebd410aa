package dev.plateau.djl;

import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import dev.plateau.InternalEager;
import dev.plateau.InternalEager.Kept;
import dev.plateau.InternalEager.Value;
import java.util.concurrent.atomic.AtomicReference;

/** Where an array keeps its elements. Values never change, so writing to an array puts a new one here. */
final class Cell {
    private final AtomicReference<Contents> contents;

    Cell(Value value) {
        contents = new AtomicReference<>(new Contents(value));
    }

    /** Zeros, which take no memory. */
    Cell(DataType dataType, Shape shape) {
        contents = new AtomicReference<>(new Contents(dataType, shape, null, false));
    }

    DataType dataType() {
        return contents.get().dataType;
    }

    Shape shape() {
        return contents.get().shape;
    }

    boolean isClosed() {
        return contents.get().closed;
    }

    /** Whether it holds zeros that nothing has written over. */
    boolean isClear() {
        return contents.get().kept == null;
    }

    Value read(InternalEager scope) {
        while (true) {
            Contents now = contents.get();
            if (now.closed) {
                throw closed();
            }
            if (now.kept == null) {
                return Creation.full(scope, Types.toNative(now.dataType), now.shape.getShape(), 0);
            }
            Value value = scope.tryOpen(now.kept);
            if (value != null) {
                return value;
            }
            // Another thread has just replaced it.
        }
    }

    void write(Value value) {
        if (!replace(new Contents(value))) {
            throw closed();
        }
    }

    void clear() {
        replace(new Contents(dataType(), shape(), null, false));
    }

    void close() {
        replace(new Contents(dataType(), shape(), null, true));
    }

    static IllegalStateException closed() {
        return new IllegalStateException("the array has been closed");
    }

    private boolean replace(Contents next) {
        Contents old = contents.getAndUpdate(now -> now.closed ? now : next);
        Kept dropped = (old.closed ? next : old).kept;
        if (dropped != null) {
            dropped.release();
        }
        return !old.closed;
    }

    private static final class Contents {
        final DataType dataType;
        final Shape shape;
        final Kept kept;
        final boolean closed;

        Contents(DataType dataType, Shape shape, Kept kept, boolean closed) {
            this.dataType = dataType;
            this.shape = shape;
            this.kept = kept;
            this.closed = closed;
        }

        Contents(Value value) {
            this(Types.toDjl(value.dtype()), new Shape(value.shape()), value.keep(), false);
        }
    }
}
