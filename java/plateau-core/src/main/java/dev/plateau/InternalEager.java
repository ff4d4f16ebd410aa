package dev.plateau;

import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * A scope in which one thread runs ops one at a time. Closing it frees every value that was not kept.
 *
 * <p><b>This is no part of the API.</b> It is public only for the plateau-djl of the same version, and may change or go
 * in any release. No buffer of native memory leaves it.
 *
 * @hidden
 */
public final class InternalEager implements AutoCloseable {
    private static final int CONSTANT_HEADER = 4;
    private static final int RESULT_HEADER = 3;
    /** About what a native value takes besides its elements. */
    private static final long OVERHEAD = 384;
    /** The size of a string of up to 22 bytes. The text of a longer string is counted only by the native budget. */
    private static final int STRING_BYTES = 24;
    /** Checking the pile reads the ledger, which costs as much as many small ops, so it is done only this often. */
    private static final long BYTES_BETWEEN_CHECKS = 256 << 10;

    private static volatile long pileAtLastCheck;

    private final long tape;
    private final List<Value> values = new ArrayList<>();
    private boolean closed;

    /** Ops are recorded on the tape of this number, unless it is 0. */
    public InternalEager(long tape) {
        this.tape = tape;
    }

    /**
     * Runs an op of TensorFlow's, and returns its outputs.
     *
     * @param op its name, then any attributes that do not follow from the inputs: "MatMul; transpose_b = true"
     */
    public List<Value> callForAll(String op, Value... inputs) {
        long[] layout = layOut(inputs);
        return adopt(withRoom(() -> NativeEager.call(tape, op, layout)), 0);
    }

    /** The same for the first output. */
    public Value call(String op, Value... inputs) {
        return callForAll(op, inputs).get(0);
    }

    /** Returns a scalar constant, which is passed to native code together with the op that uses it. */
    public Value scalar(DType dtype, Number number) {
        boolean whole = number instanceof Long
                || number instanceof Integer
                || number instanceof Short
                || number instanceof Byte;
        long bits = whole ? number.longValue() : Double.doubleToRawLongBits(number.doubleValue());
        long[] layout = {0, dtype.ordinal(), (whole ? DType.INT64 : DType.FLOAT64).ordinal(), -1, bits};
        return new Value(layout, dtype, new long[0]);
    }

    /** Returns a vector constant, which is passed to native code together with the op that uses it. */
    public Value vector(DType dtype, long... integers) {
        long[] layout = Arrays.copyOf(
                new long[] {0, dtype.ordinal(), DType.INT64.ordinal(), integers.length},
                CONSTANT_HEADER + integers.length);
        System.arraycopy(integers, 0, layout, CONSTANT_HEADER, integers.length);
        return new Value(layout, dtype, new long[] {integers.length});
    }

    /** From the bits of the next items of a buffer, whose position stays where it is. */
    public Value copyOf(DType dtype, long[] shape, Buffer data) {
        return create(dtype, shape, to -> fill(to, data));
    }

    /** The writer must fill the buffer, and must not keep it. */
    private Value create(DType dtype, long[] shape, Consumer<ByteBuffer> writer) {
        if (dtype == DType.BOOL) { // Kernels count on a boolean being 0 or 1.
            return call("NotEqual", create(DType.UINT8, shape, writer), scalar(DType.UINT8, 0));
        }
        Value value = adoptOne(() -> NativeEager.allocate(dtype.ordinal(), shape));
        writer.accept(value.elements());
        return value;
    }

    private static void fill(ByteBuffer to, Buffer from) {
        int size = to.remaining();
        if (from instanceof ByteBuffer) {
            to.put(front(((ByteBuffer) from).slice(), size));
        } else if (from instanceof ShortBuffer) {
            to.asShortBuffer().put(front(((ShortBuffer) from).slice(), size / Short.BYTES));
        } else if (from instanceof IntBuffer) {
            to.asIntBuffer().put(front(((IntBuffer) from).slice(), size / Integer.BYTES));
        } else if (from instanceof LongBuffer) {
            to.asLongBuffer().put(front(((LongBuffer) from).slice(), size / Long.BYTES));
        } else if (from instanceof FloatBuffer) {
            to.asFloatBuffer().put(front(((FloatBuffer) from).slice(), size / Float.BYTES));
        } else {
            to.asDoubleBuffer().put(front(((DoubleBuffer) from).slice(), size / Double.BYTES));
        }
    }

    private static <B extends Buffer> B front(B view, int length) {
        view.limit(length);
        return view;
    }

    public Value copyOf(Tensor tensor) {
        if (tensor.dtype() != DType.STRING) {
            return create(tensor.dtype(), tensor.shape, tensor::writeTo);
        }
        Value encoded = create(DType.UINT8, new long[] {tensor.byteSize()}, tensor::writeTo);
        return adoptOne(() -> NativeEager.decodeStrings(encoded.address(), tensor.shape));
    }

    /** Holds a kept value until the scope ends, even if another thread closes it. Returns null if one already has. */
    public Value tryOpen(Kept kept) {
        checkOpen();
        long address = kept.handle.tryAcquire();
        if (address == 0) {
            return null;
        }
        Value value = new Value(new long[] {address}, kept.dtype, kept.shape);
        value.held = kept;
        values.add(value);
        return value;
    }

    @Override
    public void close() {
        closed = true;
        for (Value value : values) {
            if (value.held != null) {
                value.held.handle.release();
            } else {
                Native.free(value.layout[0]);
            }
        }
        values.clear();
    }

    private void checkOpen() {
        if (closed) {
            throw new IllegalStateException("the scope has been closed");
        }
    }

    private long[] layOut(Value[] inputs) {
        checkOpen();
        int length = 0;
        for (Value input : inputs) {
            if (input.scope() != this) {
                throw new IllegalArgumentException("a value belongs to another scope");
            }
            length += input.layout.length;
        }
        long[] layout = new long[length];
        int at = 0;
        for (Value input : inputs) {
            System.arraycopy(input.layout, 0, layout, at, input.layout.length);
            at += input.layout.length;
        }
        return layout;
    }

    /** These calls have no side effects, so one that a memory limit refuses is repeated after a collection. */
    private long[] withRoom(Supplier<long[]> call) {
        checkOpen();
        try {
            return call.get();
        } catch (PlateauException e) {
            if (e.code() != PlateauException.Code.RESOURCE_EXHAUSTED) {
                throw e;
            }
        }
        long[][] reply = new long[1][];
        Pile.TENSORS.allocate(() -> (reply[0] = call.get()).length);
        return reply[0];
    }

    private Value adoptOne(Supplier<long[]> call) {
        return adopt(withRoom(call), 0).get(0);
    }

    private List<Value> adopt(long[] reply, int start) {
        List<Value> adopted = new ArrayList<>(1);
        for (int at = start; at < reply.length; at += RESULT_HEADER + (int) reply[at + 2]) {
            long[] shape = Arrays.copyOfRange(reply, at + RESULT_HEADER, at + RESULT_HEADER + (int) reply[at + 2]);
            Value value = new Value(new long[] {reply[at]}, DType.fromNumber(reply[at + 1]), shape);
            values.add(value);
            adopted.add(value);
        }
        return adopted;
    }

    private static void relievePile() {
        long pile = Pile.TENSORS.height();
        if (Math.abs(pile - pileAtLastCheck) > BYTES_BETWEEN_CHECKS) {
            Pile.TENSORS.relieve();
            pileAtLastCheck = Pile.TENSORS.height();
        }
    }

    /** A tensor that never changes, and is valid while its scope is open. */
    public final class Value {
        /** The native value's address, or the encoded contents of a constant. */
        private final long[] layout;

        private final DType dtype;
        private final long[] shape;
        /** What owns the native value, or null if the scope does. */
        private Kept held;

        private Value(long[] layout, DType dtype, long[] shape) {
            this.layout = layout;
            this.dtype = dtype;
            this.shape = shape;
        }

        public InternalEager scope() {
            return InternalEager.this;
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

        public long dim(int axis) {
            return shape[axis];
        }

        public long size() {
            return Tensor.countOf(shape);
        }

        /**
         * Runs an op whose first input is this. Each other input is a {@code Value}, a {@code long[]} for a vector of
         * int64, or a {@code Number} for a scalar of this value's dtype.
         */
        public Value call(String op, Object... others) {
            Value[] inputs = new Value[1 + others.length];
            inputs[0] = this;
            for (int i = 0; i < others.length; i++) {
                Object other = others[i];
                if (other instanceof long[]) {
                    inputs[i + 1] = vector(DType.INT64, (long[]) other);
                } else {
                    inputs[i + 1] = other instanceof Number ? scalar(dtype, (Number) other) : (Value) other;
                }
            }
            return InternalEager.this.call(op, inputs);
        }

        /** A copy of the elements on the heap, in the native byte order. */
        public ByteBuffer toBytes() {
            ByteBuffer elements = elements();
            byte[] copy = new byte[elements.remaining()];
            elements.get(copy);
            return ByteBuffer.wrap(copy).order(ByteOrder.nativeOrder());
        }

        public Tensor toTensor() {
            Value plain = dtype == DType.STRING ? adoptOne(() -> NativeEager.encodeStrings(address())) : this;
            return Tensor.of(dtype, plain.elements(), shape);
        }

        /** Returns a value with the same elements, for which the tape will compute a gradient under this key. */
        public Value watch(long key) {
            return adoptOne(() -> NativeEager.watch(tape, address(), key));
        }

        /**
         * The gradient of the sum of the elements, for each watched key that it depends on. This frees the records
         * that it passes through. One thread at a time for each tape.
         */
        public Map<Long, Value> gradients() {
            long[] reply = withRoom(() -> NativeEager.gradients(tape, address()));
            Map<Long, Value> gradients = new HashMap<>();
            int key = 1;
            for (Value gradient : adopt(reply, 1 + (int) reply[0])) {
                gradients.put(reply[key++], gradient);
            }
            return gradients;
        }

        /** Each call must be matched by one {@link Kept#release}, or by the collector. */
        public Kept keep() {
            if (held != null && held.tryShare()) {
                return held;
            }
            if (held != null || layout[0] == 0) {
                return call("Identity").keep();
            }
            relievePile();
            long bytes = OVERHEAD + size() * (dtype == DType.STRING ? STRING_BYTES : dtype.byteSize());
            Handle handle = new Handle(address(), "array", Pile.TENSORS, bytes, Memory.TENSORS_RECLAIMED::increment);
            handle.acquire();
            held = new Kept(handle, dtype, shape);
            Memory.RETURNED.increment();
            return held;
        }

        @Override
        public String toString() {
            return dtype + " of shape " + Arrays.toString(shape);
        }

        /** Valid only while the scope is open. */
        private ByteBuffer elements() {
            return NativeEager.bytes(address()).order(ByteOrder.nativeOrder());
        }

        private long address() {
            checkOpen();
            return layout[0] != 0 ? layout[0] : call("Identity").layout[0];
        }
    }

    /** A value that outlives its scope, until all who kept it have released it or it is unreachable. */
    public static final class Kept {
        private final AtomicInteger owners = new AtomicInteger(1);
        private final Handle handle;
        private final DType dtype;
        private final long[] shape;

        private Kept(Handle handle, DType dtype, long[] shape) {
            this.handle = handle;
            this.dtype = dtype;
            this.shape = shape;
        }

        /** Safe on any thread. */
        public void release() {
            if (owners.decrementAndGet() == 0) {
                handle.close();
                Memory.CLOSED.increment();
            }
        }

        private boolean tryShare() {
            return owners.getAndUpdate(now -> now > 0 ? now + 1 : now) > 0;
        }
    }
}
