package dev.plateau;

import java.util.Arrays;
import java.util.List;

/**
 * A compiled call, which keeps its session alive. Closing it frees its plan, and any packed weights that no other plan
 * uses.
 */
public final class SessionCallable implements AutoCloseable {
    private final Session session;
    private final Handle handle;
    private final int fetchCount;

    SessionCallable(Session session, long address, int fetchCount) {
        this.session = session;
        this.handle =
                new Handle(address, "callable", Pile.MODELS, 0, Leaks.warning("a callable", Memory.MODELS_RECLAIMED));
        this.fetchCount = fetchCount;
    }

    public List<Tensor> run(Tensor... feeds) {
        return run(Arrays.asList(feeds), RunOptions.DEFAULT);
    }

    public List<Tensor> run(List<Tensor> feeds, RunOptions options) {
        session.handle.acquire();
        try {
            return Transfer.run(
                    handle,
                    session.handle,
                    feeds.toArray(new Tensor[0]),
                    fetchCount,
                    options,
                    (callable, flag, layout, arrays, places) -> Native.runCallable(
                            callable, options.timeoutMillis, options.proto, flag, layout, arrays, places));
        } finally {
            session.handle.release();
        }
    }

    @Override
    public void close() {
        handle.close();
    }
}
