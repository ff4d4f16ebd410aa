package dev.plateau;

import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.LongConsumer;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * A node on its way into a graph. Only {@link #build} checks it against its op. Attributes that give the dtypes and the
 * number of the inputs need not be set.
 *
 * <p>Each setter takes a list if {@code isList}, and otherwise exactly one value.
 */
public final class NodeBuilder {
    private final Graph graph;
    private final Handle handle;

    private enum Kind {
        INT,
        FLOAT,
        BOOL,
        TYPE,
        SHAPE
    }

    /** The op is one of TensorFlow's, such as "MatMul", or a function of the graph. */
    public NodeBuilder(Graph graph, String op, String name) {
        this.graph = graph;
        long address = graph.handle.use(shared -> Native.newNodeBuilder(shared, Native.utf8(op), Native.utf8(name)));
        handle = new Handle(address, "node's builder", Pile.MODELS, 0, () -> {});
    }

    /** One call for each argument of the op, in order. It gives output {@code outputs[i]} of {@code nodes[i]}. */
    public void addInput(Node[] nodes, int[] outputs) {
        Call tensors = new Call(graph);
        for (int i = 0; i < nodes.length; i++) {
            tensors.feed(nodes[i], outputs[i]);
        }
        change(builder -> Native.addInputs(builder, tensors.feeds.toArray()));
    }

    public void addControlInput(Node node) {
        int id = new Call(graph).target(node).targets.toArray()[0];
        change(builder -> Native.addControlInput(builder, id));
    }

    public void setDevice(String device) {
        change(builder -> Native.setDevice(builder, Native.utf8(device)));
    }

    public void setInts(String name, boolean isList, long... values) {
        set(name, isList, values.length, Kind.INT, Arrays.stream(values));
    }

    public void setFloats(String name, boolean isList, float... values) {
        LongStream bits = IntStream.range(0, values.length).mapToLong(i -> Float.floatToRawIntBits(values[i]));
        set(name, isList, values.length, Kind.FLOAT, bits);
    }

    public void setBooleans(String name, boolean isList, boolean... values) {
        LongStream flags = IntStream.range(0, values.length).mapToLong(i -> values[i] ? 1 : 0);
        set(name, isList, values.length, Kind.BOOL, flags);
    }

    public void setTypes(String name, boolean isList, DType... values) {
        set(name, isList, values.length, Kind.TYPE, Arrays.stream(values).mapToLong(DType::ordinal));
    }

    /** An unknown dimension is -1, and a shape of unknown rank is null. */
    public void setShapes(String name, boolean isList, List<long[]> values) {
        LongStream numbers = values.stream()
                .flatMapToLong(dims -> dims == null
                        ? LongStream.of(-1)
                        : LongStream.concat(LongStream.of(dims.length), Arrays.stream(dims)));
        set(name, isList, values.size(), Kind.SHAPE, numbers);
    }

    public void setStrings(String name, boolean isList, byte[]... values) {
        byte[][] texts = checked(name, isList, values);
        change(builder -> Native.setTexts(builder, Native.utf8(name), isList, texts));
    }

    /** Copies the tensors. */
    public synchronized void setTensors(String name, boolean isList, Tensor... values) {
        Transfer.run(
                handle,
                handle,
                checked(name, isList, values),
                0,
                RunOptions.DEFAULT,
                (builder, flag, layout, arrays, places) ->
                        Native.setTensors(builder, Native.utf8(name), isList, layout, arrays));
    }

    /** Adds the node, which the graph's sessions can run from then on. Whether or not it fails, it ends the builder. */
    public synchronized Node build() {
        try {
            return graph.add(() -> handle.use(Native::finishNode));
        } finally {
            handle.close();
        }
    }

    private void set(String name, boolean isList, int count, Kind kind, LongStream numbers) {
        checkCount(name, isList, count);
        change(builder -> Native.setNumbers(builder, Native.utf8(name), isList, kind.ordinal(), numbers.toArray()));
    }

    private static <T> T[] checked(String name, boolean isList, T[] values) {
        checkCount(name, isList, values.length);
        T[] copy = values.clone();
        Arrays.stream(copy).forEach(value -> Objects.requireNonNull(value, name));
        return copy;
    }

    private static void checkCount(String name, boolean isList, int count) {
        if (!isList && count != 1) {
            throw new IllegalArgumentException("attribute '" + name + "': expected one value, got " + count);
        }
    }

    private synchronized void change(LongConsumer change) {
        handle.use(builder -> {
            change.accept(builder);
            return null;
        });
    }
}
