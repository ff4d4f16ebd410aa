package dev.plateau;

import java.net.URL;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Connects TensorFlow Java 0.4 to 1.x to this class loader's {@link Pile}s and JMX bean. {@code glue/ownership.cc}
 * calls the private methods when that API creates and deletes objects.
 *
 * <p>JavaCPP already frees unreachable tensors and sessions, on a thread of its own. This class adds two things: it
 * triggers garbage collections, and it frees unreachable graphs and eager sessions.
 */
final class Glue {
    private static final String[] TENSORFLOW_BUILDS = {"", "-gpu", "-mkl"};
    private static final long LULL_MILLIS = 2;
    private static final int MOST_LULLS = 100;

    private static final Map<Long, Reclaimer.Watch> WATCHES = new ConcurrentHashMap<>();

    private static volatile boolean isLoaded;

    /** Kept in native code. */
    enum Count {
        CREATED,
        RETURNED,
        CLOSED,
        TENSORS_RECLAIMED,
        MODELS_RECLAIMED,
        TEXT_BYTES;

        long read() {
            return isLoaded ? count(ordinal()) : 0;
        }
    }

    private Glue() {}

    static boolean isLoaded() {
        return isLoaded;
    }

    static synchronized void load() {
        if (isLoaded) {
            return;
        }
        initializeJavaCpp();
        long cApi = Native.cApi();
        NativeLibrary.loadGlue();
        connect(cApi);
        isLoaded = true;
        mentionTensorFlow();
    }

    /**
     * Otherwise the glue would initialise JavaCPP while it holds the JVM's library lock, and could deadlock with
     * another thread that is initialising the same class.
     */
    private static void initializeJavaCpp() {
        try {
            Class.forName("org.bytedeco.javacpp.Pointer");
            Class.forName("org.tensorflow.internal.c_api.TF_Status", false, NativeLibrary.loader());
        } catch (ClassNotFoundException e) {
            throw new UnsatisfiedLinkError(
                    "plateau-core must be in the same class loader as TensorFlow Java, but cannot find "
                            + e.getMessage());
        }
    }

    private static void mentionTensorFlow() {
        String folder = "org/tensorflow/internal/c_api/linux-"
                + NativeLibrary.architecture().replace("aarch64", "arm64");
        for (String build : TENSORFLOW_BUILDS) {
            URL natives = NativeLibrary.loader().getResource(folder + build + "/libjnitensorflow.so");
            if (natives != null) {
                Leaks.LOG.warning("TensorFlow Java runs on Plateau " + Plateau.version()
                        + ". TensorFlow's own native libraries are on the class path too, and are not used: "
                        + natives);
                return;
            }
        }
    }

    static long tensorBytes() {
        return Native.allTensorBytes() + Count.TEXT_BYTES.read();
    }

    static long reclaimed() {
        return Count.TENSORS_RECLAIMED.read() + Count.MODELS_RECLAIMED.read();
    }

    /**
     * Waits until JavaCPP's thread pauses in freeing objects. This also stops many callers from allocating faster than
     * that one thread can free.
     */
    static void awaitDeallocator() throws InterruptedException {
        long before = -1;
        for (int lulls = 0; isLoaded && lulls < MOST_LULLS && reclaimed() != before; lulls++) {
            before = reclaimed();
            Thread.sleep(LULL_MILLIS);
        }
    }

    private static boolean isDeallocator() {
        return Thread.currentThread().getName().equals("JavaCPP Deallocator");
    }

    private static void tensorsGrew() {
        Pile.TENSORS.relieve();
    }

    private static void modelsGrew() {
        Pile.MODELS.relieve();
    }

    private static void wasRefused() {
        Pile.TENSORS.collectAfterRefusal();
    }

    private static void opened(long session, byte[] path) {
        OpenModels.addOfCApi(session, new String(path, StandardCharsets.UTF_8));
    }

    private static void closing(long session) {
        OpenModels.removeOfCApi(session);
    }

    private static void watch(Object pointer, long address, boolean isGraph) {
        modelsGrew();
        // Whoever calls the C API directly may keep only the address, or add a deallocator.
        String caller = new Throwable().getStackTrace()[2].getClassName();
        if (!caller.matches("org\\.tensorflow\\.(Graph|SavedModelBundle|EagerSession)")) {
            return;
        }
        Runnable warning = Leaks.warning(isGraph ? "a graph or a bundle" : "an eager session", Memory.MODELS_RECLAIMED);
        Reclaimer.Watch watch = new Reclaimer.Watch(pointer) {
            @Override
            void forgotten() {
                WATCHES.remove(address);
                if (!isGraph) {
                    deleteContext(address);
                    warning.run();
                } else if (deleteGraph(address)) {
                    warning.run();
                }
            }
        };
        WATCHES.put(address, watch);
        Reclaimer.watch(watch);
    }

    private static void unwatch(long address) {
        Reclaimer.Watch watch = WATCHES.remove(address);
        if (watch != null) {
            Reclaimer.unwatch(watch);
        }
    }

    private static native void connect(long cApi);

    private static native long count(int which);

    /** Returns whether the graph had nodes. A failed load drops an empty graph, which is not a forgotten close. */
    private static native boolean deleteGraph(long address);

    private static native void deleteContext(long address);
}
