package dev.plateau;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;
import java.util.function.Consumer;

/**
 * A dtype, a shape and row-major elements, none of which ever change.
 *
 * <p>Up to 1 MiB, the elements lie on the Java heap. Larger ones are native, are charged to the budget, and are freed
 * by {@link #close} or once the tensor is unreachable. Reading a closed tensor throws {@link IllegalStateException}.
 *
 * <p>As bytes, numbers are in the machine's order. Strings are a 64-bit offset for each element, counted from the end of
 * those offsets, and at each offset a varint length and the text.
 */
public final class Tensor implements AutoCloseable {
    static final int LARGEST_ON_HEAP = 1 << 20;
    private static final int LARGEST = Integer.MAX_VALUE - 8;

    private static final AtomicReferenceFieldUpdater<Tensor, Object> BYTES =
            AtomicReferenceFieldUpdater.newUpdater(Tensor.class, Object.class, "bytes");

    final long[] shape;
    final int byteSize;
    /** Null for a tensor on the heap. */
    final Handle storage;
    /** A byte[], or a direct buffer that is valid while the storage is acquired. Null once closed. */
    volatile Object bytes;

    private final DType dtype;
    private final Reclaimer.Watch leakWatch;

    static {
        Native.initialize();
    }

    Tensor(DType dtype, long[] shape, Object bytes, Handle storage) {
        this.dtype = dtype;
        this.shape = shape;
        this.byteSize = storage == null ? ((byte[]) bytes).length : ((ByteBuffer) bytes).capacity();
        this.storage = storage;
        this.bytes = bytes;
        this.leakWatch = Leaks.follow(this);
    }

    public static Tensor of(float[] values, long... shape) {
        return of(FloatBuffer.wrap(values), shape);
    }

    public static Tensor of(double[] values, long... shape) {
        return of(DoubleBuffer.wrap(values), shape);
    }

    public static Tensor of(int[] values, long... shape) {
        return of(IntBuffer.wrap(values), shape);
    }

    public static Tensor of(long[] values, long... shape) {
        return of(LongBuffer.wrap(values), shape);
    }

    /** Encodes the texts as UTF-8. */
    public static Tensor of(String[] values, long... shape) {
        return of(Native.utf8(Arrays.asList(values)), shape);
    }

    /** A string tensor, whose elements may be any bytes. */
    public static Tensor of(byte[][] values, long... shape) {
        checkCount(values.length, shape);
        return create(DType.STRING, shape, StringCodec.encodedSize(values), to -> StringCodec.encode(values, to));
    }

    /** Like the other factories that take a buffer, this consumes it. It must hold exactly the shape's elements. */
    public static Tensor of(FloatBuffer values, long... shape) {
        return createPlain(DType.FLOAT32, shape, values.remaining(), to -> to.asFloatBuffer()
                .put(values));
    }

    public static Tensor of(DoubleBuffer values, long... shape) {
        return createPlain(DType.FLOAT64, shape, values.remaining(), to -> to.asDoubleBuffer()
                .put(values));
    }

    public static Tensor of(IntBuffer values, long... shape) {
        return createPlain(
                DType.INT32, shape, values.remaining(), to -> to.asIntBuffer().put(values));
    }

    public static Tensor of(LongBuffer values, long... shape) {
        return createPlain(
                DType.INT64, shape, values.remaining(), to -> to.asLongBuffer().put(values));
    }

    /** From the bytes that {@link #writeTo(ByteBuffer)} gives, whatever the buffer's own order. */
    public static Tensor of(DType dtype, ByteBuffer bytes, long... shape) {
        int size = bytes.remaining();
        if (dtype == DType.STRING) {
            countOf(shape);
            return create(dtype, shape, size, to -> to.put(bytes));
        }
        if (dtype.byteSize() == 0 || size % dtype.byteSize() != 0) {
            throw new IllegalArgumentException(size + " bytes do not make elements of " + dtype);
        }
        return createPlain(dtype, shape, size / dtype.byteSize(), to -> {
            if (dtype != DType.BOOL) {
                to.put(bytes);
            }
            // Kernels count on a boolean being 0 or 1.
            while (bytes.hasRemaining()) {
                to.put((byte) (bytes.get() == 0 ? 0 : 1));
            }
        });
    }

    /**
     * From a boxed scalar, or a rectangular array of primitives with any number of dimensions. Each element of a string
     * tensor is a {@code byte[]}.
     */
    public static Tensor ofNested(DType dtype, Object values) {
        return NestedArrays.toTensor(dtype, values);
    }

    public DType dtype() {
        return dtype;
    }

    public long[] shape() {
        return shape.clone();
    }

    public int rank() {
        return shape.length;
    }

    /** The number of elements. */
    public long size() {
        return countOf(shape);
    }

    public int byteSize() {
        return byteSize;
    }

    public boolean isClosed() {
        return bytes == null;
    }

    public float[] toFloats() {
        float[] values = new float[lengthAs(DType.FLOAT32)];
        writeTo(FloatBuffer.wrap(values));
        return values;
    }

    public double[] toDoubles() {
        double[] values = new double[lengthAs(DType.FLOAT64)];
        writeTo(DoubleBuffer.wrap(values));
        return values;
    }

    public int[] toInts() {
        int[] values = new int[lengthAs(DType.INT32)];
        writeTo(IntBuffer.wrap(values));
        return values;
    }

    public long[] toLongs() {
        long[] values = new long[lengthAs(DType.INT64)];
        writeTo(LongBuffer.wrap(values));
        return values;
    }

    /** The elements of a string tensor. */
    public byte[][] toByteStrings() {
        require(DType.STRING);
        if (size() > byteSize / Long.BYTES) {
            throw new IllegalArgumentException(byteSize + " bytes are too few for a " + this);
        }
        byte[][] values = new byte[(int) size()][];
        read(from -> StringCodec.decode(from, values));
        return values;
    }

    /** The elements of a string tensor, read as UTF-8. */
    public String[] toStrings() {
        return Arrays.stream(toByteStrings())
                .map(text -> new String(text, StandardCharsets.UTF_8))
                .toArray(String[]::new);
    }

    public void writeTo(FloatBuffer to) {
        require(DType.FLOAT32);
        read(from -> to.put(from.asFloatBuffer()));
    }

    public void writeTo(DoubleBuffer to) {
        require(DType.FLOAT64);
        read(from -> to.put(from.asDoubleBuffer()));
    }

    public void writeTo(IntBuffer to) {
        require(DType.INT32);
        read(from -> to.put(from.asIntBuffer()));
    }

    public void writeTo(LongBuffer to) {
        require(DType.INT64);
        read(from -> to.put(from.asLongBuffer()));
    }

    public void writeTo(ByteBuffer to) {
        read(to::put);
    }

    /** Fills and returns an array that has the tensor's shape and, as for {@link #ofNested}, its type. */
    public <T> T copyTo(T array) {
        NestedArrays.fill(this, array);
        return array;
    }

    /** Releases the elements. A run that is using them on another thread finishes normally. */
    @Override
    public void close() {
        if (leakWatch != null) {
            Reclaimer.unwatch(leakWatch);
        }
        if (BYTES.getAndSet(this, null) == null) {
            return;
        }
        if (storage != null) {
            storage.close();
        }
        Memory.CLOSED.increment();
    }

    @Override
    public String toString() {
        return dtype + " tensor of shape " + Arrays.toString(shape);
    }

    /** The buffer is valid only until the reader returns. */
    void read(Consumer<ByteBuffer> reader) {
        Object held = bytes;
        if (held == null) {
            throw closed();
        }
        if (storage == null) {
            reader.accept(ByteBuffer.wrap((byte[]) held).order(ByteOrder.nativeOrder()));
            return;
        }
        storage.acquire();
        try {
            reader.accept(((ByteBuffer) held).duplicate().order(ByteOrder.nativeOrder()));
        } finally {
            storage.release();
        }
    }

    static IllegalStateException closed() {
        return new IllegalStateException("the tensor has been closed");
    }

    static Handle ownStorage(long address, int size) {
        return new Handle(address, "tensor", Pile.TENSORS, size, Memory.TENSORS_RECLAIMED::increment);
    }

    static Tensor createPlain(DType dtype, long[] shape, long count, Consumer<ByteBuffer> writer) {
        checkCount(count, shape);
        return create(dtype, shape, Math.min(count, LARGEST + 1L) * dtype.byteSize(), writer);
    }

    private static Tensor create(DType dtype, long[] shape, long size, Consumer<ByteBuffer> writer) {
        if (size > LARGEST) {
            throw new IllegalArgumentException(
                    "a " + dtype + " tensor of shape " + Arrays.toString(shape) + " is over 2 GiB");
        }
        Tensor tensor;
        if (size <= LARGEST_ON_HEAP) {
            byte[] array = new byte[(int) size];
            writer.accept(ByteBuffer.wrap(array).order(ByteOrder.nativeOrder()));
            tensor = new Tensor(dtype, shape.clone(), array, null);
        } else {
            Handle storage = ownStorage(Pile.TENSORS.allocate(() -> Native.newStorage((int) size)), (int) size);
            tensor = storage.use(address -> {
                ByteBuffer buffer = Native.storageBuffer(address);
                writer.accept(buffer.duplicate().order(ByteOrder.nativeOrder()));
                return new Tensor(dtype, shape.clone(), buffer, storage);
            });
        }
        Memory.CREATED.increment();
        return tensor;
    }

    static long countOf(long[] shape) {
        long count = 1;
        for (long dim : shape) {
            if (dim < 0 || (dim > 0 && count > Long.MAX_VALUE / dim)) {
                throw new IllegalArgumentException("no tensor can have the shape " + Arrays.toString(shape));
            }
            count *= dim;
        }
        return count;
    }

    private static void checkCount(long count, long[] shape) {
        if (count != countOf(shape)) {
            throw new IllegalArgumentException("expected " + countOf(shape) + " elements for the shape "
                    + Arrays.toString(shape) + ", got " + count);
        }
    }

    private int lengthAs(DType wanted) {
        require(wanted);
        return (int) size();
    }

    private void require(DType wanted) {
        if (dtype != wanted) {
            throw new IllegalArgumentException("cannot read a " + this + " as " + wanted);
        }
    }
}
