package org.tensorflow;

/** An operation that is being built. Attributes that follow from its inputs need not be set. */
public interface OperationBuilder {
    /** Checks the operation and adds it. The builder cannot be used again. */
    Operation build();

    /** Gives the op's next input. */
    OperationBuilder addInput(Output<?> input);

    /** Gives the op's next input, where that is a list. */
    OperationBuilder addInputList(Output<?>[] inputs);

    /** Has {@code control} run first. */
    OperationBuilder addControlInput(Operation control);

    OperationBuilder setDevice(String device);

    OperationBuilder setAttr(String name, String[] value);

    OperationBuilder setAttr(String name, String value);

    OperationBuilder setAttr(String name, byte[] value);

    OperationBuilder setAttr(String name, long value);

    OperationBuilder setAttr(String name, long[] value);

    OperationBuilder setAttr(String name, float value);

    OperationBuilder setAttr(String name, float[] value);

    OperationBuilder setAttr(String name, boolean value);

    OperationBuilder setAttr(String name, boolean[] value);

    OperationBuilder setAttr(String name, DataType value);

    OperationBuilder setAttr(String name, DataType[] value);

    OperationBuilder setAttr(String name, Tensor<?> value);

    OperationBuilder setAttr(String name, Tensor<?>[] value);

    OperationBuilder setAttr(String name, Shape value);

    OperationBuilder setAttr(String name, Shape[] value);
}
