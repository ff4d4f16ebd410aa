package dev.plateau;

import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.BinaryOperator;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.logging.Level;
import java.util.stream.Collectors;

/** The counts of one class loader, and the view of them and of the ledger that JMX gets. */
final class Memory implements MemoryMXBean {
    static final LongAdder CREATED = new LongAdder();
    static final LongAdder RETURNED = new LongAdder();
    static final LongAdder CLOSED = new LongAdder();
    static final LongAdder TENSORS_RECLAIMED = new LongAdder();
    static final LongAdder MODELS_RECLAIMED = new LongAdder();
    static final LongAdder COLLECTIONS = new LongAdder();

    /** Runs something of {@link Jmx}'s, if this JVM has JMX. Pass a lambda: a method reference links too early. */
    static void withJmx(Runnable action) {
        askJmx(() -> {
            action.run();
            return true;
        });
    }

    /** Like {@link #withJmx} for a yes-or-no question. Without JMX the answer is false. */
    static boolean askJmx(BooleanSupplier question) {
        try {
            return question.getAsBoolean();
        } catch (LinkageError e) {
            Leaks.LOG.log(Level.FINE, "this JVM has no JMX", e);
            return false;
        }
    }

    /** How many objects have been freed because they had become unreachable. */
    static long reclaimed() {
        return TENSORS_RECLAIMED.sum() + MODELS_RECLAIMED.sum() + Glue.reclaimed();
    }

    @Override
    public long getUsedBytes() {
        return Plateau.ledger().process().bytes();
    }

    @Override
    public long getPeakBytes() {
        return Plateau.ledger().process().peakBytes();
    }

    @Override
    public long getLimitBytes() {
        return Plateau.ledger().process().limit();
    }

    @Override
    public Map<String, Long> getModelBytes() {
        return Plateau.ledger().models().stream()
                .collect(Collectors.toMap(Ledger.Account::name, Ledger.Account::bytes, Long::sum));
    }

    @Override
    public String getLedger() {
        return Plateau.ledger().toJson();
    }

    @Override
    public long getNativeTensorBytes() {
        return Glue.isLoaded() ? Pile.TENSORS.height() : Pile.TENSORS.bytes();
    }

    @Override
    public long getTensorsCreated() {
        return CREATED.sum() + Glue.Count.CREATED.read();
    }

    @Override
    public long getTensorsReturned() {
        return RETURNED.sum() + Glue.Count.RETURNED.read();
    }

    @Override
    public long getTensorsClosed() {
        return CLOSED.sum() + Glue.Count.CLOSED.read();
    }

    @Override
    public long getTensorsNeverClosed() {
        long closed = getTensorsClosed(); // First, so that the result is never negative.
        return getTensorsCreated() + getTensorsReturned() - closed;
    }

    @Override
    public long getTensorsReclaimed() {
        return TENSORS_RECLAIMED.sum() + Glue.Count.TENSORS_RECLAIMED.read();
    }

    @Override
    public long getModelsReclaimed() {
        return MODELS_RECLAIMED.sum() + Glue.Count.MODELS_RECLAIMED.read();
    }

    @Override
    public long getCollectionsRequested() {
        return COLLECTIONS.sum();
    }

    @Override
    public Map<String, Map<String, Long>> getKeysLookedUp() {
        return OpenModels.countByTable(TableStatistics::keysLookedUp);
    }

    @Override
    public Map<String, Map<String, Long>> getUnknownKeys() {
        return OpenModels.countByTable(TableStatistics::unknownKeys);
    }

    @Override
    public Map<String, Long> getRuns() {
        return byModel(RunStatistics::runs, Long::sum);
    }

    @Override
    public Map<String, Long> getFailedRuns() {
        return byModel(RunStatistics::failures, Long::sum);
    }

    @Override
    public Map<String, Long> getTotalRunNanos() {
        return byModel(runs -> runs.total().toNanos(), Long::sum);
    }

    @Override
    public Map<String, Long> getMedianRunNanos() {
        return byModel(runs -> runs.median().toNanos(), Long::max);
    }

    @Override
    public Map<String, Long> getP99RunNanos() {
        return byModel(runs -> runs.p99().toNanos(), Long::max);
    }

    @Override
    public Map<String, Long> getLongestRunNanos() {
        return byModel(runs -> runs.longest().toNanos(), Long::max);
    }

    private static Map<String, Long> byModel(Function<RunStatistics, Long> figure, BinaryOperator<Long> merge) {
        return Plateau.ledger().models().stream()
                .collect(Collectors.toMap(Ledger.Account::name, model -> figure.apply(model.runStatistics()), merge));
    }
}
