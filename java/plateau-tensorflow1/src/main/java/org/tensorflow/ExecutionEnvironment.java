package org.tensorflow;

/** Where operations are built. Here that is always a {@link Graph}. */
public interface ExecutionEnvironment {
    /** Begins an operation of a type such as "MatMul", under a name that no other has. */
    OperationBuilder opBuilder(String type, String name);
}
