package dev.plateau.djl;

import ai.djl.ndarray.NDArray;
import ai.djl.training.GradientCollector;
import dev.plateau.InternalEager.Value;
import java.lang.ref.WeakReference;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/** Records the ops of the thread that opened it. It holds no native memory: each record belongs to its arrays. */
final class Collector implements GradientCollector {
    private static final ThreadLocal<Collector> CURRENT = new ThreadLocal<>();
    private static final AtomicLong TAPES = new AtomicLong();

    private final long tape = TAPES.incrementAndGet();
    /** Weakly, so that a collector which stays open keeps no gradient alive. */
    private final Map<Long, WeakReference<Gradient>> watched = new HashMap<>();

    private volatile boolean closed;

    private Collector() {}

    static Collector open() {
        if (current() != null) {
            throw new IllegalStateException("this thread already has an open GradientCollector");
        }
        Collector collector = new Collector();
        CURRENT.set(collector);
        return collector;
    }

    /** The number of this thread's tape, or 0. */
    static long currentTape() {
        Collector collector = current();
        return collector == null ? 0 : collector.tape;
    }

    /** The value of an array that requires a gradient, as this thread's tape should see it. */
    static Value watch(Value value, Gradient gradient) {
        Collector collector = current();
        if (collector == null) {
            return value;
        }
        synchronized (collector) {
            collector.watched.computeIfAbsent(gradient.key, key -> new WeakReference<>(gradient));
        }
        return value.watch(gradient.key);
    }

    @Override
    public synchronized void backward(NDArray target) {
        if (closed) {
            throw new IllegalStateException("the GradientCollector has been closed");
        }
        Scopes.onTape(tape, scope -> {
            Map<Long, Value> terms = ManagedArray.read(scope, target).gradients();
            forEachWatched(gradient -> gradient.add(tape, terms.get(gradient.key)));
            return null;
        });
    }

    /** Touches only what this collector has seen, since other threads may be training too. */
    @Override
    public synchronized void zeroGradients() {
        forEachWatched(gradient -> gradient.cell.clear());
    }

    @Override
    public synchronized void close() {
        closed = true;
        watched.clear();
        if (CURRENT.get() == this) {
            CURRENT.remove();
        }
    }

    private static Collector current() {
        Collector collector = CURRENT.get();
        return collector == null || collector.closed ? null : collector;
    }

    private void forEachWatched(Consumer<Gradient> action) {
        for (Iterator<WeakReference<Gradient>> each = watched.values().iterator(); each.hasNext(); ) {
            Gradient gradient = each.next().get();
            if (gradient == null) {
                each.remove();
            } else {
                action.accept(gradient);
            }
        }
    }
}
