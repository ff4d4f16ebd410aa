package dev.plateau;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongFunction;

/**
 * Owns one native object, and frees it when it has been closed or has become unreachable, and no call is using it.
 *
 * <p>Every use lies between {@link #acquire} and {@link #release}, so closing on another thread is safe.
 */
final class Handle {
    private final Claim claim;

    /** Writing it keeps the handle reachable up to that point. Java 8 has no {@code reachabilityFence}. */
    private volatile boolean fence;

    /**
     * Takes over the object at {@code address}.
     *
     * @param what its name in messages
     * @param bytes what it adds to {@code pile}
     * @param whenForgotten what to do besides freeing it, if it is never closed
     */
    Handle(long address, String what, Pile pile, long bytes, Runnable whenForgotten) {
        claim = new Claim(this, address, what, pile, bytes, whenForgotten);
        Reclaimer.watch(claim);
    }

    /** Returns the address, or 0 once closed. */
    long tryAcquire() {
        long address = claim.tryAcquire();
        fence = true;
        return address;
    }

    long acquire() {
        long address = tryAcquire();
        if (address == 0) {
            throw closed();
        }
        return address;
    }

    void release() {
        claim.release();
    }

    <T> T use(LongFunction<T> body) {
        long address = acquire();
        try {
            return body.apply(address);
        } finally {
            release();
        }
    }

    /** Changes what the object adds to its pile. */
    void reweigh(long bytes) {
        claim.pile.add(bytes - claim.bytes.getAndSet(bytes));
    }

    boolean isClosed() {
        return claim.state.get() % 2 == 0;
    }

    IllegalStateException closed() {
        return new IllegalStateException("the " + claim.what + " has been closed");
    }

    void close() {
        if (Reclaimer.unwatch(claim)) {
            claim.close();
        }
        fence = true;
    }

    /** The state that is needed to free the native object after the handle has been collected. */
    private static final class Claim extends Reclaimer.Watch {
        private static final int OPEN = 1;
        private static final int USER = 2;

        /**
         * Holds OPEN until the handle is closed, plus USER for each use in progress. The thread that brings it to zero
         * frees the object.
         */
        final AtomicInteger state = new AtomicInteger(OPEN);

        final long address;
        final String what;
        final Pile pile;
        final AtomicLong bytes;
        final Runnable whenForgotten;

        Claim(Handle handle, long address, String what, Pile pile, long bytes, Runnable whenForgotten) {
            super(handle);
            this.address = address;
            this.what = what;
            this.pile = pile;
            this.bytes = new AtomicLong(bytes);
            this.whenForgotten = whenForgotten;
            pile.add(bytes);
        }

        long tryAcquire() {
            return state.getAndUpdate(now -> (now & OPEN) == 0 ? now : now + USER) % 2 == OPEN ? address : 0;
        }

        void release() {
            subtract(USER);
        }

        void close() {
            subtract(OPEN);
        }

        @Override
        void forgotten() {
            close();
            whenForgotten.run();
        }

        private void subtract(int part) {
            if (state.addAndGet(-part) == 0) {
                Native.free(address);
                pile.add(-bytes.get());
            }
        }
    }
}
