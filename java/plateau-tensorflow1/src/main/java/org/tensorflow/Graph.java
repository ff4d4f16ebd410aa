package org.tensorflow;

import dev.plateau.Node;
import dev.plateau.PlateauException;
import java.util.Iterator;
import java.util.NoSuchElementException;

/** A graph to build, to import into, to read and to run. */
public final class Graph implements ExecutionEnvironment, AutoCloseable {
    final dev.plateau.Graph graph;

    private int openSessions;
    private boolean closeRequested;
    private volatile boolean closed;

    public Graph() {
        this(TensorFlowException.translating(dev.plateau.Graph::new));
    }

    Graph(dev.plateau.Graph graph) {
        this.graph = graph;
    }

    /** Returns null if there is none. */
    public GraphOperation operation(String name) {
        Node node = graph.findNode(name);
        return node == null ? null : new GraphOperation(this, node);
    }

    public Iterator<Operation> operations() {
        checkOpen();
        return new Iterator<Operation>() {
            private int next;

            @Override
            public boolean hasNext() {
                return next < graph.size();
            }

            @Override
            public Operation next() {
                if (!hasNext()) {
                    throw new NoSuchElementException();
                }
                return new GraphOperation(Graph.this, graph.node(next++));
            }
        };
    }

    @Override
    public GraphOperationBuilder opBuilder(String type, String name) {
        return new GraphOperationBuilder(this, type, name);
    }

    public void importGraphDef(byte[] graphDef) throws IllegalArgumentException {
        importGraphDef(graphDef, "");
    }

    /** Adds the nodes of a serialised GraphDef. A prefix that is not empty goes before their names, with a slash. */
    public void importGraphDef(byte[] graphDef, String prefix) throws IllegalArgumentException {
        if (graphDef == null || prefix == null) {
            throw new IllegalArgumentException("expected a GraphDef and a prefix, got null");
        }
        try {
            graph.importGraphDef(graphDef, prefix);
        } catch (PlateauException e) {
            throw e.code() == PlateauException.Code.DATA_LOSS
                    ? new IllegalArgumentException(e.getMessage(), e)
                    : TensorFlowException.translate(e);
        }
    }

    public byte[] toGraphDef() {
        return TensorFlowException.translating(graph::toGraphDef);
    }

    /** Takes effect once the graph's sessions are closed. Unlike TensorFlow's, it does not wait for that. */
    @Override
    public synchronized void close() {
        closeRequested = true;
        countSessions(0);
    }

    synchronized void countSessions(int change) {
        openSessions += change;
        if (closeRequested && openSessions == 0) {
            closed = true;
            graph.close();
        }
    }

    void checkOpen() {
        if (closed) {
            throw new IllegalStateException("the graph has been closed");
        }
    }
}
