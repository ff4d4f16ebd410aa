package dev.plateau.djl;

import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import dev.plateau.InternalEager.Value;
import java.util.concurrent.atomic.AtomicLong;

/** The gradient of an array that requires one. It adds up within one collector, and starts again with the next. */
final class Gradient {
    private static final AtomicLong KEYS = new AtomicLong();

    /** The key that identifies the array on a gradient tape. */
    final long key = KEYS.incrementAndGet();

    final Cell cell;

    private long tape;

    Gradient(DataType dataType, Shape shape) {
        cell = new Cell(dataType, shape);
    }

    /** The term is null if the target did not depend on the array. */
    synchronized void add(long fromTape, Value term) {
        if (tape != fromTape) {
            tape = fromTape;
            cell.clear();
        }
        if (term != null && !cell.isClosed()) {
            cell.write(
                    cell.isClear()
                            ? term
                            : term.call("AddV2", cell.read(term.scope()).call("StopGradient")));
        }
    }
}
