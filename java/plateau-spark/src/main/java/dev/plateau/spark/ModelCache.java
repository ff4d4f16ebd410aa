package dev.plateau.spark;

import dev.plateau.Model;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.TaskContext;
import org.apache.spark.util.TaskCompletionListener;

/** The models of one executor. Its tasks share them, and the latest few stay loaded between tasks. */
final class ModelCache {
    static final int MOST_IDLE = 4;

    /** Ordered from least to most recently used. The map is also the lock for itself and for the counts of tasks. */
    private static final Map<List<Object>, Entry> ENTRIES = new LinkedHashMap<>(16, 0.75f, true);

    private ModelCache() {}

    /** The model stays open until the present task ends, however it ends. */
    static Model borrowForTask(ShippedModel shipped) {
        TaskContext task = TaskContext.get();
        Entry entry;
        synchronized (ENTRIES) {
            entry = ENTRIES.computeIfAbsent(shipped.key(task.cpus()), key -> new Entry());
            entry.tasks++;
        }
        task.addTaskCompletionListener((TaskCompletionListener) ended -> giveBack(entry));
        return entry.load(shipped, task.cpus());
    }

    private static void giveBack(Entry returned) {
        synchronized (ENTRIES) {
            returned.tasks--;
            long idle =
                    ENTRIES.values().stream().filter(entry -> entry.tasks == 0).count();
            for (Iterator<Entry> entries = ENTRIES.values().iterator(); idle > MOST_IDLE; ) {
                Entry entry = entries.next();
                if (entry.tasks == 0) {
                    entries.remove();
                    entry.close();
                    idle--;
                }
            }
        }
    }

    /** Has a lock of its own, so that a load holds up only the tasks that wait for that model. */
    private static final class Entry {
        int tasks;
        private Model model;

        synchronized Model load(ShippedModel shipped, int threads) {
            if (model == null) {
                model = shipped.load(threads);
            }
            return model;
        }

        synchronized void close() {
            if (model != null) {
                model.close();
            }
        }
    }
}
