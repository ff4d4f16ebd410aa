package dev.plateau;

import java.util.List;

/** A graph and its state. A run happens on the caller's thread. */
public final class Session implements AutoCloseable {
    final Handle handle;
    private final Graph graph;

    /** A session on an imported graph. It also sees what is imported later. */
    public Session(Graph graph, SessionOptions options) {
        long address = options.open(
                nativeOptions -> graph.handle.use(nativeGraph -> Native.newSession(nativeGraph, nativeOptions)));
        this.handle = own(address, "a session");
        this.graph = graph;
    }

    /** Takes over a loaded model. */
    Session(long address, String path) {
        handle = own(address, "the model " + path);
        graph = new Graph(handle.use(Native::graphOf), () -> {});
        OpenModels.add(this, path);
    }

    public Graph graph() {
        return graph;
    }

    /** Compiles the call, or finds it in a bounded cache, and runs it. */
    public List<Tensor> run(Call call, List<Tensor> feeds, RunOptions options) {
        checkGraph(call);
        return Transfer.run(
                handle,
                handle,
                feeds.toArray(new Tensor[0]),
                call.fetchCount(),
                options,
                (session, flag, layout, arrays, places) -> Native.runSession(
                        session,
                        call.feeds.toArray(),
                        call.fetches.toArray(),
                        call.targets.toArray(),
                        options.timeoutMillis,
                        options.proto,
                        flag,
                        layout,
                        arrays,
                        places));
    }

    /** Compiles the call into a plan that the caller owns. */
    public SessionCallable callable(Call call) {
        checkGraph(call);
        return handle.use(session -> new SessionCallable(
                this,
                Native.newCallable(session, call.feeds.toArray(), call.fetches.toArray(), call.targets.toArray()),
                call.fetchCount()));
    }

    /** Returns the counts of unknown keys for each table that a signature or a run uses, sorted by name. */
    public List<TableStatistics> tableStatistics() {
        return TableStatistics.readAll(handle.use(Native::describeTables));
    }

    /** Waits for the runs in progress, then frees the weights and the plans. */
    @Override
    public void close() {
        long address = handle.tryAcquire();
        if (address == 0) {
            return;
        }
        try {
            handle.close();
            OpenModels.remove(this);
            Native.closeSession(address);
        } finally {
            handle.release();
        }
    }

    private static Handle own(long address, String what) {
        return new Handle(
                address,
                "session",
                Pile.MODELS,
                Native.sessionBytes(address),
                Leaks.warning(what, Memory.MODELS_RECLAIMED));
    }

    private void checkGraph(Call call) {
        if (call.graph != graph) {
            throw new IllegalArgumentException("the call is for another graph");
        }
    }
}
