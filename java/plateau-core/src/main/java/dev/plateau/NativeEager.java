package dev.plateau;

import java.nio.ByteBuffer;

/** The JNI entry points of {@link InternalEager}. {@code jni/eager.cc} gives the formats of the arrays. */
final class NativeEager {
    static {
        Native.initialize();
    }

    private NativeEager() {}

    static native long[] call(long tape, String op, long[] inputs);

    static native long[] allocate(int dtype, long[] shape);

    static native ByteBuffer bytes(long value);

    static native long[] decodeStrings(long value, long[] shape);

    static native long[] encodeStrings(long value);

    static native long[] watch(long tape, long value, long key);

    static native long[] gradients(long tape, long target);
}
