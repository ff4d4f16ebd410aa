package dev.plateau;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.LongFunction;

/** How to load a model or open a session. Zero always means the default. */
public final class SessionOptions {
    List<String> tags;
    RunOptions loadOptions = RunOptions.DEFAULT;

    private final List<String> fileRoots = new ArrayList<>();
    private final List<String> readRoots = new ArrayList<>();
    private int maxThreads;
    private long timeoutMillis;
    private long memoryLimit;
    private byte[] configProto;

    /** Picks the meta graph. By default it is the only one, or else the one tagged just "serve". */
    public SessionOptions tags(String... tags) {
        this.tags = Arrays.asList(tags.clone());
        return this;
    }

    /** Limits the threads of one run, including the caller's. The default is as many as the process may use. */
    public SessionOptions maxThreads(int threads) {
        maxThreads = (int) Plateau.notNegative(threads, "the number of threads");
        return this;
    }

    /** Sets the timeout of each run that has no timeout of its own. */
    public SessionOptions timeout(Duration timeout) {
        timeoutMillis = RunOptions.toMillis(timeout);
        return this;
    }

    /** Bounds a loaded model's native memory, with that of its runs. Past it, a call fails with RESOURCE_EXHAUSTED. */
    public SessionOptions memoryLimit(long bytes) {
        memoryLimit = Plateau.notNegative(bytes, "the limit");
        return this;
    }

    /** Lets the model read and write in a folder besides its own. */
    public SessionOptions allowFolder(Path folder) {
        fileRoots.add(folder.toAbsolutePath().toString());
        return this;
    }

    /** Lets the model read in a folder besides its own, and not write there. */
    public SessionOptions allowReading(Path folder) {
        readRoots.add(folder.toAbsolutePath().toString());
        return this;
    }

    /** Takes the threads and the timeout from TensorFlow's serialised ConfigProto, which may be null. */
    public SessionOptions configProto(byte[] proto) {
        configProto = proto == null ? null : proto.clone();
        return this;
    }

    /** Sets the options of the runs that restore and initialise the model. */
    public SessionOptions loadOptions(RunOptions options) {
        loadOptions = Objects.requireNonNull(options, "options");
        return this;
    }

    /** Lends a native copy to {@code make}, and returns the address of the session that it makes. */
    long open(LongFunction<Long> make) {
        long options = Native.newOptions(
                maxThreads, timeoutMillis, memoryLimit, Native.utf8(fileRoots), Native.utf8(readRoots), configProto);
        try {
            return Pile.MODELS.allocate(() -> make.apply(options));
        } finally {
            Native.free(options);
        }
    }
}
