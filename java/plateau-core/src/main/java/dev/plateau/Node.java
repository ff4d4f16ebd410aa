package dev.plateau;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** An operation of a graph. */
public final class Node {
    final Graph graph;
    final int id;
    private final String name;
    private final String op;
    private final List<TensorInfo> outputs = new ArrayList<>();

    Node(Graph graph, int id, Reply reply) {
        this.graph = graph;
        this.id = id;
        name = reply.text();
        op = reply.text();
        for (long count = reply.number(); outputs.size() < count; ) {
            outputs.add(new TensorInfo(name + ":" + outputs.size(), false, false, reply));
        }
    }

    public String name() {
        return name;
    }

    /** Such as "MatMul". */
    public String op() {
        return op;
    }

    /** Of an op that Plateau lacks, only as much is known as the file declares. */
    public List<TensorInfo> outputs() {
        return Collections.unmodifiableList(outputs);
    }

    /** How many tensors the op's input of this name stands for. */
    public int inputListLength(String input) {
        return graph.handle.use(address -> Native.listLength(address, id, Native.utf8(input), true));
    }

    public int outputListLength(String output) {
        return graph.handle.use(address -> Native.listLength(address, id, Native.utf8(output), false));
    }
}
