package dev.plateau;

import java.nio.charset.StandardCharsets;
import java.util.Optional;

/** The runtime as a whole. One serves the process, whatever the class loader. */
public final class Plateau {
    private Plateau() {}

    /** Loads the native library if nothing has yet, and throws {@link UnsatisfiedLinkError} if it cannot. */
    public static String version() {
        return new String(Native.version(), StandardCharsets.UTF_8);
    }

    /** Bounds the native memory of all models and tensors together. 0 is no limit but the container's. */
    public static void setMemoryLimit(long bytes) {
        Native.setMemoryLimit(notNegative(bytes, "the limit"));
    }

    public static Ledger ledger() {
        return new Ledger(new Reply(Native.describeLedger()));
    }

    /** The ops that Plateau has, as a serialised OpList. */
    public static byte[] opList() {
        return Native.allOps();
    }

    /** The same for a library of custom ops that Plateau has built in, which it knows by the file's name. */
    public static Optional<byte[]> opListOf(String library) {
        return Optional.ofNullable(Native.opsOfLibrary(Native.utf8(library)));
    }

    /** The figures of the JMX bean, without JMX. */
    public static MemoryMXBean memory() {
        return new Memory();
    }

    /** Takes this class loader's bean out of the JVM's registry. An application can be undeployed without this. */
    public static void unregisterBean() {
        Memory.withJmx(() -> Jmx.unregister());
    }

    static long notNegative(long value, String what) {
        if (value < 0) {
            throw new IllegalArgumentException(what + " cannot be negative, got " + value);
        }
        return value;
    }
}
