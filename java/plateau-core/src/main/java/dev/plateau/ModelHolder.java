package dev.plateau;

import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;

/**
 * The model that a service answers with, which can be replaced while calls go on. No call fails or waits because of a
 * swap: each ends on the model that it began with, and the last call on a replaced model closes it.
 *
 * <pre>{@code
 * ModelHolder ranker = new ModelHolder(Model.load(Paths.get("ranker/1")));
 * ranker.call(inputs);                             // On any thread.
 * ranker.swap(Model.load(Paths.get("ranker/2")));  // If the load fails, the first model stays.
 * }</pre>
 */
public final class ModelHolder implements AutoCloseable {
    /** Null once closed. */
    private volatile Version current;

    /** Takes over the model, which the caller must not close. */
    public ModelHolder(Model model) {
        current = new Version(model);
    }

    /** Takes over the model, and begins all later calls on it. If this throws, the caller still owns the model. */
    public void swap(Model next) {
        Version replaced;
        synchronized (this) {
            replaced = openVersion();
            current = new Version(next);
        }
        replaced.release();
    }

    /** Keeps the present model open while {@code body} runs, so that several calls see one version. Results outlive it. */
    public <T> T use(Function<? super Model, ? extends T> body) {
        Version version = openVersion();
        while (!version.tryAcquire()) {
            version = openVersion();
        }
        try {
            return body.apply(version.model);
        } finally {
            version.release();
        }
    }

    /** See {@link Model#call(Map)}. */
    public Map<String, Tensor> call(Map<String, Tensor> inputs) {
        return call("", inputs);
    }

    public Map<String, Tensor> call(String key, Map<String, Tensor> inputs) {
        return call(key, inputs, RunOptions.DEFAULT);
    }

    public Map<String, Tensor> call(String key, Map<String, Tensor> inputs, RunOptions options) {
        return use(model -> model.call(key, inputs, options));
    }

    /** Refuses later calls. The model is closed now, or else by the last call in progress. */
    @Override
    public void close() {
        Version last;
        synchronized (this) {
            last = current;
            current = null;
        }
        if (last != null) {
            last.release();
        }
    }

    private Version openVersion() {
        Version version = current;
        if (version == null) {
            throw new IllegalStateException("the holder has been closed");
        }
        return version;
    }

    private static final class Version {
        final Model model;

        /** The calls in progress, and the holder until it lets go. */
        private final AtomicInteger users = new AtomicInteger(1);

        Version(Model model) {
            if (model.session().handle.isClosed()) {
                throw new IllegalArgumentException("the model has been closed");
            }
            if (model.isHeld.getAndSet(true)) {
                throw new IllegalArgumentException("the model has already been given to a holder; load it again");
            }
            this.model = model;
        }

        boolean tryAcquire() {
            return users.getAndUpdate(count -> count == 0 ? 0 : count + 1) > 0;
        }

        void release() {
            if (users.decrementAndGet() == 0) {
                model.close();
            }
        }
    }
}
