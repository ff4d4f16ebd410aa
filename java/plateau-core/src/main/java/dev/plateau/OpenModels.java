package dev.plateau;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.WeakHashMap;
import java.util.function.BiConsumer;
import java.util.function.ToLongFunction;

/** The models that this class loader has open, for the JMX bean. It keeps none of them from being collected. */
final class OpenModels {
    private static final Map<Session, String> PATHS = new WeakHashMap<>();

    /** By the address of their TF_Session, which is valid as long as it is here. */
    private static final Map<Long, String> PATHS_OF_C_API = new HashMap<>();

    private OpenModels() {}

    static synchronized void add(Session session, String path) {
        PATHS.put(session, path);
    }

    static synchronized void remove(Session session) {
        PATHS.remove(session);
    }

    static synchronized void addOfCApi(long session, String path) {
        PATHS_OF_C_API.put(session, path);
    }

    static synchronized void removeOfCApi(long session) {
        PATHS_OF_C_API.remove(session);
    }

    /** One count of each table, by the model's path and the table's name. */
    static Map<String, Map<String, Long>> countByTable(ToLongFunction<TableStatistics> count) {
        Map<String, Map<String, Long>> counts = new TreeMap<>();
        BiConsumer<String, List<TableStatistics>> add = (path, tables) -> {
            for (TableStatistics table : tables) {
                counts.computeIfAbsent(path, key -> new TreeMap<>())
                        .merge(table.name(), count.applyAsLong(table), Long::sum);
            }
        };
        synchronized (OpenModels.class) {
            PATHS_OF_C_API.forEach(
                    (session, path) -> add.accept(path, TableStatistics.readAll(Native.describeTablesOfCApi(session))));
        }
        snapshot().forEach((session, path) -> {
            try {
                add.accept(path, session.tableStatistics());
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
