package dev.plateau;

import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;

/** Learns from the collector what was dropped without being closed. Its thread runs only while something is watched. */
final class Reclaimer {
    private static final long IDLE_MILLIS = 5000;

    private static final ReferenceQueue<Object> QUEUE = new ReferenceQueue<>();
    private static final Set<Watch> WATCHED = ConcurrentHashMap.newKeySet();
    private static final AtomicBoolean RUNNING = new AtomicBoolean();

    /** Held while a watch is acted on, so that {@link #collectFully} returns only when the memory is free. */
    private static final Object RECLAIMING = new Object();

    /** Weak, since a collection clears such references before it returns, while phantom ones are seen only later. */
    abstract static class Watch extends WeakReference<Object> {
        Watch(Object owner) {
            super(owner, QUEUE);
        }

        /** Called at most once, on any thread, and never after {@link #unwatch} has returned true. */
        abstract void forgotten();
    }

    private Reclaimer() {}

    static void watch(Watch watch) {
        WATCHED.add(watch);
        if (!RUNNING.get()
                && RUNNING.compareAndSet(false, true)
                && tryStartThread(Reclaimer::serve, "plateau-reclaimer") == null) {
            RUNNING.set(false); // The next watch tries again, and callers reclaim in the meantime.
        }
        // Callers free some objects themselves, because many callers could allocate faster than one thread frees.
        reclaim(QUEUE.poll());
    }

    /** Returns whether it was still watched. */
    static boolean unwatch(Watch watch) {
        watch.clear();
        return WATCHED.remove(watch);
    }

    /** Frees what the last collection found. The JVM queues those objects gradually, so this waits for a pause. */
    static void reclaimQueued() {
        try {
            for (Reference<?> reference = QUEUE.remove(1); reference != null; reference = QUEUE.remove(1)) {
                reclaim(reference);
            }
            Glue.awaitDeallocator();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Stops the world, even under -XX:+DisableExplicitGC, and frees what is unreachable. */
    static void collectFully() {
        if (WATCHED.isEmpty() && !Glue.isLoaded()) {
            return;
        }
        Memory.COLLECTIONS.increment();
        Reference<Object> canary = new WeakReference<>(new Object());
        System.gc();
        if (canary.get() != null) {
            Memory.withJmx(() -> Jmx.collect());
        }
        synchronized (RECLAIMING) {
            for (Watch watch : WATCHED) {
                if (watch.get() == null) {
                    reclaim(watch);
                }
            }
        }
        if (Glue.isLoaded()) {
            reclaimQueued();
        }
    }

    private static void reclaim(Reference<?> reference) {
        if (reference == null) {
            return;
        }
        synchronized (RECLAIMING) {
            if (WATCHED.remove(reference)) {
                ((Watch) reference).forgotten();
            }
        }
    }

    /** Returns null if the system has no thread to give. */
    static Thread tryStartThread(Runnable body, String name) {
        Thread thread = new Thread(body, name);
        thread.setDaemon(true);
        thread.setContextClassLoader(null);
        try {
            thread.start();
            return thread;
        } catch (OutOfMemoryError noThreads) {
            return null;
        }
    }

    private static void serve() {
        do {
            try {
                while (!WATCHED.isEmpty()) {
                    reclaim(QUEUE.remove(IDLE_MILLIS));
                }
            } catch (InterruptedException stop) {
                return;
            } finally {
                RUNNING.set(false);
            }
        } while (!WATCHED.isEmpty() && RUNNING.compareAndSet(false, true));
    }
}
