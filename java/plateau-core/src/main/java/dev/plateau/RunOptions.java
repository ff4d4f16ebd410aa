package dev.plateau;

import java.time.Duration;
import java.util.Objects;

/** The settings of one run. Immutable. */
public final class RunOptions {
    /** The session's own timeout applies. */
    public static final RunOptions DEFAULT = new RunOptions(0, null, null);

    final long timeoutMillis;
    final byte[] proto;
    private final Cancellation cancellation;

    private RunOptions(long timeoutMillis, byte[] proto, Cancellation cancellation) {
        this.timeoutMillis = timeoutMillis;
        this.proto = proto;
        this.cancellation = cancellation;
    }

    /** A run that takes longer fails with DEADLINE_EXCEEDED. */
    public static RunOptions timeout(Duration timeout) {
        return new RunOptions(toMillis(timeout), null, null);
    }

    /** Takes the timeout from TensorFlow's serialised RunOptions, which may be null. */
    public static RunOptions fromProto(byte[] proto) {
        return proto == null ? DEFAULT : new RunOptions(0, proto.clone(), null);
    }

    /** These options, for a run that another thread may cancel. */
    public RunOptions cancelledBy(Cancellation cancellation) {
        return new RunOptions(timeoutMillis, proto, Objects.requireNonNull(cancellation, "cancellation"));
    }

    /** Returns the native flag that cancels one run, or 0 if nothing can. It must be given to {@link #endRun}. */
    long beginRun() {
        return cancellation == null ? 0 : cancellation.newFlag();
    }

    void endRun(long flag) {
        if (flag != 0) {
            cancellation.freeFlag(flag);
        }
    }

    /** Rounds up, since zero means no timeout. */
    static long toMillis(Duration timeout) {
        if (timeout.isNegative()) {
            throw new IllegalArgumentException("the timeout cannot be negative, got " + timeout);
        }
        return timeout.plusNanos(999_999).toMillis();
    }
}
