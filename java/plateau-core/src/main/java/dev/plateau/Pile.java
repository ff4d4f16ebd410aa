package dev.plateau;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;

/**
 * Counts the native bytes behind one kind of Java object. The garbage collector cannot see them, so this class triggers
 * a collection when they accumulate.
 *
 * <p>Growth is measured from what the last collection left. So a program that closes everything causes a few young
 * collections while it first grows, and none afterwards. A full collection is forced only just before a limit would
 * refuse a call, or when the same bytes would have filled the Java heap.
 */
final class Pile {
    static final Pile TENSORS = new Pile(() -> Glue.isLoaded() ? Glue.tensorBytes() : Native.callerTensorBytes());
    static final Pile MODELS = new Pile(() -> Glue.isLoaded() ? Native.allModelBytes() : 0);

    /** How much the pile may grow before the collector is first nudged. */
    private static final long ALLOWANCE = 64 << 20;

    /** How much further it may grow before a collection must have happened. */
    private static final long HORIZON = 384 << 20;

    private static final long BYTES_BETWEEN_LOOKS = 1 << 20;
    private static final long LEAST_HEAP = 1 << 30;
    private static final long SHORTEST_PAUSE = TimeUnit.SECONDS.toNanos(1);
    private static final long LONGEST_PAUSE = TimeUnit.MINUTES.toNanos(5);

    private final AtomicLong bytes = new AtomicLong();
    private final LongSupplier charged;
    private long survivors;
    private long reclaimedWhenMarked;
    private Nudge nudge;
    private long heightAtLastLook;
    private long heightAtFullCollection;
    private long pause = SHORTEST_PAUSE;
    private long nextRefusal = System.nanoTime();

    private Pile(LongSupplier charged) {
        this.charged = charged;
    }

    /** The sizes of the objects themselves. */
    long bytes() {
        return bytes.get();
    }

    /**
     * The sizes of the objects and of what they keep alive. A small array may hold a tape's records, long strings, or
     * the larger array that it is a view of.
     */
    long height() {
        return Math.max(bytes(), charged.getAsLong());
    }

    void add(long change) {
        bytes.addAndGet(change);
    }

    /** Makes an object. If a limit refuses it, frees what is unreachable and tries once more. */
    long allocate(LongSupplier make) {
        relieve();
        long before = Memory.reclaimed();
        try {
            return make.getAsLong();
        } catch (PlateauException e) {
            if (e.code() != PlateauException.Code.RESOURCE_EXHAUSTED) {
                throw e;
            }
            collectFully();
            if (Memory.reclaimed() == before) {
                throw e;
            }
            return make.getAsLong();
        }
    }

    /** Triggers a collection if the pile has grown enough. Call it after adding to the pile, or just before. */
    synchronized void relieve() {
        long height = height();
        long reclaimed = Memory.reclaimed();
        if (reclaimed != reclaimedWhenMarked) {
            reclaimedWhenMarked = reclaimed;
            survivors = Math.min(survivors, height);
            heightAtFullCollection = Math.min(heightAtFullCollection, height);
        }
        heightAtLastLook = Math.min(heightAtLastLook, height);
        long step = height - heightAtLastLook;
        if (height <= survivors || step < BYTES_BETWEEN_LOOKS) {
            return;
        }
        long room = Math.min(Native.room(), Long.MAX_VALUE / 2);
        long growth = height - survivors;
        long allowance = Math.min(ALLOWANCE, (growth + room) / 8);
        long margin = step + Math.min(ALLOWANCE, height + room) / 8;
        if (room < margin) {
            press(1);
        } else if (growth > allowance) {
            press((growth - allowance) / (double) Math.min(HORIZON, (growth + room) / 4 + 1));
        } else {
            nudge = null; // A stale nudge would mistake an earlier collection for the next one.
        }
        // A young collection cannot free objects that were dropped after they reached the old generation.
        long sinceFull = height() - heightAtFullCollection;
        if ((room < margin && sinceFull > margin - step && Native.room() < margin) || outweighsHeap(sinceFull)) {
            collectFully();
        }
        heightAtLastLook = height();
    }

    /** Nothing else would make the JVM collect the old generation. The JVM does the same for its own direct buffers. */
    private boolean outweighsHeap(long growth) {
        long heap = Math.max(LEAST_HEAP, Runtime.getRuntime().maxMemory());
        return this == TENSORS && growth > Math.max(heap, heightAtFullCollection);
    }

    /**
     * Collects after a memory limit has refused a run. The run is not repeated, because it may have had side effects,
     * but the next one may then fit. Each collection that frees nothing doubles the wait before the next, so that a
     * program which is simply overloaded is not paused again and again.
     */
    synchronized void collectAfterRefusal() {
        if (System.nanoTime() - nextRefusal >= 0) {
            long before = Memory.reclaimed();
            collectFully();
            pause = Memory.reclaimed() == before ? Math.min(2 * pause, LONGEST_PAUSE) : SHORTEST_PAUSE;
            nextRefusal = System.nanoTime() + pause;
        }
    }

    private void press(double urgency) {
        if (nudge == null) {
            nudge = new Nudge();
        }
        if (nudge.press(urgency)) {
            nudge = null;
            Reclaimer.reclaimQueued();
            survivors = height();
        }
    }

    private synchronized void collectFully() {
        Reclaimer.collectFully();
        nudge = null;
        survivors = height();
        heightAtFullCollection = survivors;
    }
}
