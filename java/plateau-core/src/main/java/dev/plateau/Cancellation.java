package dev.plateau;

import java.util.HashSet;
import java.util.Set;

/** Ends the runs that are given it through {@link RunOptions#cancelledBy}. Safe on any thread, and needs no closing. */
public final class Cancellation {
    /** The native flag of each run in progress. */
    private final Set<Long> flags = new HashSet<>();

    private boolean cancelled;

    /** Makes the runs in progress, and any later ones, fail with CANCELLED. It does not wait for them. */
    public synchronized void cancel() {
        cancelled = true;
        flags.forEach(Native::raiseFlag);
    }

    public synchronized boolean isCancelled() {
        return cancelled;
    }

    synchronized long newFlag() {
        long flag = Native.newFlag();
        flags.add(flag);
        if (cancelled) {
            Native.raiseFlag(flag);
        }
        return flag;
    }

    synchronized void freeFlag(long flag) {
        flags.remove(flag);
        Native.free(flag);
    }
}
