package dev.plateau;

import java.util.Collections;
import java.util.Map;

/**
 * The JMX bean {@code dev.plateau:type=Memory}. The figures from the ledger cover the whole process, and the counts
 * cover only this class loader.
 */
public interface MemoryMXBean {
    /** All the native bytes that are charged. */
    long getUsedBytes();

    long getPeakBytes();

    /** {@link Long#MAX_VALUE} if there is none. */
    long getLimitBytes();

    /** The bytes of each model. Models that were loaded from one path are added up. */
    Map<String, Long> getModelBytes();

    /** The whole ledger, as JSON. */
    String getLedger();

    /** The bytes of tensors that are too large for the Java heap. */
    long getNativeTensorBytes();

    /** Tensors that the caller made. */
    long getTensorsCreated();

    /** Tensors that runs gave to the caller. */
    long getTensorsReturned();

    long getTensorsClosed();

    /**
     * The tensors that were created or returned, minus those that were closed. This includes tensors that are still in
     * use. If it keeps rising, a {@code close()} is missing.
     */
    long getTensorsNeverClosed();

    /** Native tensors that were freed because they had become unreachable. */
    long getTensorsReclaimed();

    /** Models, sessions, graphs and callables that were freed because they had become unreachable. */
    long getModelsReclaimed();

    /** Full collections that Plateau has asked for, each because a limit was about to refuse a call. */
    long getCollectionsRequested();

    /**
     * The keys that each open model has looked up, by its path and then by {@link TableStatistics#name}. Models that were
     * loaded from one path are added up.
     */
    default Map<String, Map<String, Long>> getKeysLookedUp() {
        return Collections.emptyMap();
    }

    /** How many of those keys their table did not know. */
    default Map<String, Map<String, Long>> getUnknownKeys() {
        return Collections.emptyMap();
    }

    /** The runs of each model since its load, by its path. Models that were loaded from one path are added up. */
    default Map<String, Long> getRuns() {
        return Collections.emptyMap();
    }

    /** How many of those runs failed. */
    default Map<String, Long> getFailedRuns() {
        return Collections.emptyMap();
    }

    /** The time that those runs took together. */
    default Map<String, Long> getTotalRunNanos() {
        return Collections.emptyMap();
    }

    /**
     * The median time of a run, accurate to 7%. If several models were loaded from one path, this method and the next
     * two report the slowest of them.
     */
    default Map<String, Long> getMedianRunNanos() {
        return Collections.emptyMap();
    }

    default Map<String, Long> getP99RunNanos() {
        return Collections.emptyMap();
    }

    default Map<String, Long> getLongestRunNanos() {
        return Collections.emptyMap();
    }
}
