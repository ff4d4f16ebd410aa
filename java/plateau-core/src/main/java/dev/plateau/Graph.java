package dev.plateau;

import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntSupplier;

/** Operations and their edges. It only grows. Its sessions share it, and go on running after it is closed. */
public final class Graph implements AutoCloseable {
    final Handle handle;

    /** Bounded by the graph, since names that it lacks are not kept. */
    private final Map<String, Node> nodes = new ConcurrentHashMap<>();

    /** An empty graph, to import into or to {@linkplain NodeBuilder build}. */
    public Graph() {
        this(Native.newGraph(), Leaks.warning("a graph", Memory.MODELS_RECLAIMED));
    }

    Graph(long address, Runnable whenForgotten) {
        handle = new Handle(address, "graph", Pile.MODELS, 0, whenForgotten);
    }

    /** Adds the nodes of a serialised GraphDef. A prefix that is not empty goes before their names, with a slash. */
    public void importGraphDef(byte[] graphDef, String prefix) {
        Objects.requireNonNull(graphDef, "graphDef");
        long address = handle.acquire();
        try {
            handle.reweigh(Pile.MODELS.allocate(() -> {
                Native.importGraphDef(address, graphDef, Native.utf8(prefix));
                return Native.graphBytes(address);
            }));
        } finally {
            handle.release();
        }
    }

    /** Takes what adds a node and returns its number. */
    Node add(IntSupplier addition) {
        int id = handle.use(address -> {
            int added = addition.getAsInt();
            handle.reweigh(Native.graphBytes(address));
            return added;
        });
        Pile.MODELS.relieve();
        return node(id);
    }

    public byte[] toGraphDef() {
        return handle.use(Native::toGraphDef);
    }

    /** The number of nodes. */
    public int size() {
        return handle.use(Native::nodeCount);
    }

    /** Nodes are numbered in the order in which they were added. A node is always the same object. */
    public Node node(int id) {
        Node node = new Node(this, id, new Reply(handle.use(address -> Native.describeNode(address, id))));
        return nodes.computeIfAbsent(node.name(), name -> node);
    }

    /** Returns null if there is none. */
    public Node findNode(String name) {
        if (handle.isClosed()) {
            throw handle.closed();
        }
        Node known = nodes.get(name);
        if (known != null) {
            return known;
        }
        int id = handle.use(address -> Native.findNode(address, Native.utf8(name)));
        return id < 0 ? null : node(id);
    }

    @Override
    public void close() {
        handle.close();
        nodes.clear();
    }
}
