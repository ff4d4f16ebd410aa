package org.tensorflow;

import dev.plateau.DType;
import dev.plateau.Node;
import dev.plateau.NodeBuilder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Collections;
import java.util.stream.Collectors;

/** Adds an operation to a {@link Graph}. */
public final class GraphOperationBuilder implements OperationBuilder {
    private final Graph graph;
    private final NodeBuilder builder;

    GraphOperationBuilder(Graph graph, String type, String name) {
        this.graph = graph;
        builder = TensorFlowException.translating(() -> new NodeBuilder(graph.graph, type, name));
    }

    @Override
    public GraphOperation build() {
        return new GraphOperation(graph, TensorFlowException.translating(builder::build));
    }

    @Override
    public GraphOperationBuilder addInput(Output<?> input) {
        return addInputList(new Output<?>[] {input});
    }

    @Override
    public GraphOperationBuilder addInputList(Output<?>[] inputs) {
        return change(() -> builder.addInput(
                Arrays.stream(inputs).map(input -> input.operation.node).toArray(Node[]::new),
                Arrays.stream(inputs).mapToInt(Output::index).toArray()));
    }

    @Override
    public GraphOperationBuilder addControlInput(Operation control) {
        if (!(control instanceof GraphOperation)) {
            throw new IllegalArgumentException("a control input must be an operation of the graph, got " + control);
        }
        return change(() -> builder.addControlInput(((GraphOperation) control).node));
    }

    @Override
    public GraphOperationBuilder setDevice(String device) {
        return change(() -> builder.setDevice(device));
    }

    @Override
    public GraphOperationBuilder setAttr(String name, String[] value) {
        return change(() -> builder.setStrings(
                name,
                true,
                Arrays.stream(value).map(GraphOperationBuilder::utf8).toArray(byte[][]::new)));
    }

    @Override
    public GraphOperationBuilder setAttr(String name, String value) {
        return change(() -> builder.setStrings(name, false, utf8(value)));
    }

    @Override
    public GraphOperationBuilder setAttr(String name, byte[] value) {
        return change(() -> builder.setStrings(name, false, value));
    }

    @Override
    public GraphOperationBuilder setAttr(String name, long value) {
        return change(() -> builder.setInts(name, false, value));
    }

    @Override
    public GraphOperationBuilder setAttr(String name, long[] value) {
        return change(() -> builder.setInts(name, true, value));
    }

    @Override
    public GraphOperationBuilder setAttr(String name, float value) {
        return change(() -> builder.setFloats(name, false, value));
    }

    @Override
    public GraphOperationBuilder setAttr(String name, float[] value) {
        return change(() -> builder.setFloats(name, true, value));
    }

    @Override
    public GraphOperationBuilder setAttr(String name, boolean value) {
        return change(() -> builder.setBooleans(name, false, value));
    }

    @Override
    public GraphOperationBuilder setAttr(String name, boolean[] value) {
        return change(() -> builder.setBooleans(name, true, value));
    }

    @Override
    public GraphOperationBuilder setAttr(String name, DataType value) {
        return change(() -> builder.setTypes(name, false, value.dtype));
    }

    @Override
    public GraphOperationBuilder setAttr(String name, DataType[] value) {
        return change(() -> builder.setTypes(
                name, true, Arrays.stream(value).map(type -> type.dtype).toArray(DType[]::new)));
    }

    @Override
    public GraphOperationBuilder setAttr(String name, Tensor<?> value) {
        return change(() -> builder.setTensors(name, false, valueOf(value)));
    }

    @Override
    public GraphOperationBuilder setAttr(String name, Tensor<?>[] value) {
        return change(() -> builder.setTensors(
                name,
                true,
                Arrays.stream(value).map(GraphOperationBuilder::valueOf).toArray(dev.plateau.Tensor[]::new)));
    }

    @Override
    public GraphOperationBuilder setAttr(String name, Shape value) {
        return change(() -> builder.setShapes(name, false, Collections.singletonList(value.dims)));
    }

    @Override
    public GraphOperationBuilder setAttr(String name, Shape[] value) {
        return change(() -> builder.setShapes(
                name, true, Arrays.stream(value).map(shape -> shape.dims).collect(Collectors.toList())));
    }

    private GraphOperationBuilder change(Runnable change) {
        graph.checkOpen();
        return TensorFlowException.translating(() -> {
            change.run();
            return this;
        });
    }

    private static byte[] utf8(String text) {
        return text.getBytes(StandardCharsets.UTF_8);
    }

    private static dev.plateau.Tensor valueOf(Tensor<?> tensor) {
        Tensor.checkOpen(tensor.value);
        return tensor.value;
    }
}
