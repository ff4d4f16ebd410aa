package dev.plateau;

import java.time.Duration;

/**
 * A snapshot of a model's runs since it was loaded. The times leave out copying to and from Java, and all except the
 * total are accurate to 7%.
 */
public final class RunStatistics {
    private final long runs;
    private final long failures;
    private final Duration total;
    private final Duration median;
    private final Duration p99;
    private final Duration longest;

    RunStatistics(Reply reply) {
        runs = reply.number();
        failures = reply.number();
        total = Duration.ofNanos(reply.number());
        median = Duration.ofNanos(reply.number());
        p99 = Duration.ofNanos(reply.number());
        longest = Duration.ofNanos(reply.number());
    }

    /** The number of runs, including those that failed. */
    public long runs() {
        return runs;
    }

    public long failures() {
        return failures;
    }

    public Duration total() {
        return total;
    }

    public Duration median() {
        return median;
    }

    /** The time within which 99 runs in 100 ended. */
    public Duration p99() {
        return p99;
    }

    public Duration longest() {
        return longest;
    }
}
