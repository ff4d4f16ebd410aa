package dev.plateau;

import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;

/**
 * Brings the garbage collector's next ordinary collection forward, and never forces a full one. Not thread-safe.
 *
 * <p>It allocates garbage, to give the collector the pressure that the native bytes would have caused on the heap. The
 * amount rises with the urgency, so a program that has grown only a little pays little.
 */
final class Nudge {
    /** Small enough for every collector to place it in the young generation. */
    private static final int PIECE = 64 << 10;

    /** Writing to it keeps the compiler from leaving the allocation out. */
    private static volatile byte[] garbage;

    private final ReferenceQueue<Object> collected = new ReferenceQueue<>();
    /** It is read only through the queue, since {@code get} would keep it alive through a concurrent collection. */
    private final Reference<Object> canary = new WeakReference<>(new Object(), collected);

    private long bytesMade;
    private Thread cycle;

    /**
     * Returns whether a collection has happened since this was made.
     *
     * @param urgency from 0 up. At 1 this returns only after a collection.
     */
    boolean press(double urgency) {
        return Memory.askJmx(() -> Jmx.collectsConcurrently()) ? startCycle(urgency) : makeGarbage(urgency);
    }

    private boolean makeGarbage(double urgency) {
        double wanted = Runtime.getRuntime().maxMemory() * Math.min(1, urgency * urgency);
        boolean happened = collected.poll() == canary;
        for (; !happened && bytesMade < wanted; bytesMade += PIECE) {
            garbage = new byte[PIECE];
            happened = collected.poll() == canary;
        }
        garbage = null;
        return happened || urgency >= 1;
    }

    /** ZGC's young collections clear no weak references, so a whole cycle is needed. That cycle stops no thread. */
    private boolean startCycle(double urgency) {
        if (cycle == null) {
            cycle = Reclaimer.tryStartThread(() -> Jmx.runCycle(), "plateau-collector");
        }
        try {
            if (cycle != null && urgency >= 1) {
                cycle.join();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        return cycle != null && !cycle.isAlive();
    }
}
