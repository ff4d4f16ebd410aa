package dev.plateau;

import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.WeakHashMap;
import java.util.function.ToLongFunction;

/** The models that this class loader has open, for the JMX bean. It keeps none of them from being collected. */
final class OpenModels {
    private static final Map<Session, String> PATHS = new WeakHashMap<>();

    private OpenModels() {}

    static synchronized void add(Session session, String path) {
        PATHS.put(session, path);
    }

    static synchronized void remove(Session session) {
        PATHS.remove(session);
    }

    /** One count of each table, by the model's path and the table's name. */
    static Map<String, Map<String, Long>> countByTable(ToLongFunction<TableStatistics> count) {
        Map<String, Map<String, Long>> counts = new TreeMap<>();
        snapshot().forEach((session, path) -> {
            try {
                for (TableStatistics table : session.tableStatistics()) {
                    counts.computeIfAbsent(path, key -> new TreeMap<>())
                            .merge(table.name(), count.applyAsLong(table), Long::sum);
                }
            } catch (IllegalStateException | PlateauException e) {
                // Another thread may have closed it since the snapshot.
                if (!session.handle.isClosed()) {
                    throw e;
                }
            }
        });
        return counts;
    }

    private static synchronized Map<Session, String> snapshot() {
        return new HashMap<>(PATHS);
    }
}
