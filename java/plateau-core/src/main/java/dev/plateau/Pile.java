package dev.plateau;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;

/**
 * The native bytes behind one kind of Java object. The collector cannot see them, so it is nudged when they pile up.
 *
 * <p>The mark moves up with what a collection leaves. A program that closes everything therefore brings on a few young
 * collections as it first grows, and then none. A full collection is only for the moment before a limit refuses a call,
 * or when the heap would have been full had the bytes been on it.
 */
final class Pile {
    static final Pile TENSORS = new Pile(() -> Glue.isLoaded() ? Glue.tensorBytes() : Native.callerTensorBytes());
    static final Pile MODELS = new Pile(() -> Glue.isLoaded() ? Native.allModelBytes() : 0);

    /** What the pile may grow by before the collector is nudged, and by how much more until it must have run. */
    private static final long ALLOWANCE = 64 << 20;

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

    /** With what they keep alive: a small array may hold a tape's records, long strings or the array that it views. */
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

    /** For whoever has added to the pile, or is about to. */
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
            nudge = null; // Or it would later take an old collection for the one that it waits for.
        }
        // What was dropped after it had grown old is beyond a young collection.
        long sinceFull = height() - heightAtFullCollection;
        if ((room < margin && sinceFull > margin - step && Native.room() < margin) || outweighsHeap(sinceFull)) {
            collectFully();
        }
        heightAtLastLook = height();
    }

    /** Nothing else presses on the old generation. The JVM treats its own direct buffers likewise. */
    private boolean outweighsHeap(long growth) {
        long heap = Math.max(LEAST_HEAP, Runtime.getRuntime().maxMemory());
        return this == TENSORS && growth > Math.max(heap, heightAtFullCollection);
    }

    /**
     * For a run that a limit refused. It may have had effects, so it is not repeated, but the next may find room. Each
     * collection that frees nothing doubles the pause before the next, for a program that is only overloaded.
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
