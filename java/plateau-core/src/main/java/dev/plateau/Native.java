package dev.plateau;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.List;

/** The JNI entry points. Text crosses as UTF-8. An address is valid only while its {@link Handle} is acquired. */
final class Native {
    static {
        NativeLibrary.load();
        if (Boolean.parseBoolean(System.getProperty("plateau.jmx", "true"))) {
            Memory.withJmx(() -> Jmx.register(new Memory()));
        }
    }

    private Native() {}

    /** Loads the library, if nothing has yet. */
    static void initialize() {}

    static byte[] utf8(String text) {
        return text.getBytes(StandardCharsets.UTF_8);
    }

    static byte[][] utf8(List<String> texts) {
        return texts.stream().map(Native::utf8).toArray(byte[][]::new);
    }

    static native byte[] version();

    static native void setMemoryLimit(long bytes);

    /** How much more can be taken before the nearest limit refuses it. */
    static native long room();

    /** What the process is charged for tensors that belong to no model, eager values and their records included. */
    static native long callerTensorBytes();

    /** The same with the results that the C API has given out, which are charged to their models. */
    static native long allTensorBytes();

    /** The memory that the process is charged for, apart from those tensors. */
    static native long allModelBytes();

    /** The address of what {@code jni/c_api.h} declares. */
    static native long cApi();

    static native byte[] describeLedger();

    static native void free(long object);

    static native long newStorage(int size);

    static native ByteBuffer storageBuffer(long storage);

    static native long newGraph();

    static native void importGraphDef(long graph, byte[] graphDef, byte[] prefix);

    static native byte[] toGraphDef(long graph);

    static native long graphBytes(long graph);

    static native int nodeCount(long graph);

    static native int findNode(long graph, byte[] name);

    static native byte[] describeNode(long graph, int node);

    static native int listLength(long graph, int node, byte[] argument, boolean isInput);

    static native byte[] allOps();

    /** Null if they are not built in. */
    static native byte[] opsOfLibrary(byte[] path);

    static native long newNodeBuilder(long graph, byte[] op, byte[] name);

    static native void addInputs(long builder, int[] tensors);

    static native void addControlInput(long builder, int node);

    static native void setDevice(long builder, byte[] device);

    static native void setNumbers(long builder, byte[] name, boolean isList, int kind, long[] numbers);

    static native void setTexts(long builder, byte[] name, boolean isList, byte[][] texts);

    static native void setTensors(long builder, byte[] name, boolean isList, long[] layout, byte[][] arrays);

    static native int finishNode(long builder);

    static native long newOptions(
            int maxThreads,
            long timeoutMillis,
            long memoryLimit,
            byte[][] fileRoots,
            byte[][] readRoots,
            byte[] configProto);

    static native long newFlag();

    static native void raiseFlag(long flag);

    static native long newSession(long graph, long options);

    static native long loadModel(
            byte[] path, byte[][] tags, long options, long timeoutMillis, byte[] runOptions, long flag);

    static native long graphOf(long session);

    static native long sessionBytes(long session);

    static native byte[] metaGraphDef(long session);

    static native byte[] describeSignatures(long session);

    static native byte[] describeTables(long session);

    /** Takes a TF_Session. */
    static native byte[] describeTablesOfCApi(long session);

    static native int findSignature(long session, byte[] key);

    static native void closeSession(long session);

    static native long newCallable(long session, int[] feeds, int[] fetches, int[] targets);

    static native void runSession(
            long session,
            int[] feeds,
            int[] fetches,
            int[] targets,
            long timeoutMillis,
            byte[] options,
            long flag,
            long[] layout,
            byte[][] arrays,
            Object[] places);

    static native void runSignature(
            long session,
            int index,
            long timeoutMillis,
            byte[] options,
            long flag,
            long[] layout,
            byte[][] arrays,
            Object[] places);

    static native void runCallable(
            long callable,
            long timeoutMillis,
            byte[] options,
            long flag,
            long[] layout,
            byte[][] arrays,
            Object[] places);
}
