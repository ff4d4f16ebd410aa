package dev.plateau;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * A loaded SavedModel or frozen graph.
 *
 * <pre>{@code
 * try (Model model = Model.load(Paths.get("ranker"))) {
 *     Map<String, Tensor> outputs = model.call(Collections.singletonMap("price", Tensor.of(new float[] {9.5f}, 1, 1)));
 *     float[] scores = outputs.get("click").toFloats();
 * }
 * }</pre>
 */
public final class Model implements AutoCloseable {
    /** Whether a {@link ModelHolder} has taken it over. */
    final AtomicBoolean isHeld = new AtomicBoolean();

    private final Session session;
    private final Map<String, Signature> signatures = new LinkedHashMap<>();
    private final List<Signature> listed = new ArrayList<>();

    private Model(Session session) {
        this.session = session;
        Reply reply = new Reply(session.handle.use(Native::describeSignatures));
        for (long count = reply.number(), index = 0; index < count; index++) {
            Signature signature = new Signature((int) index, reply);
            signatures.put(signature.key(), signature);
            listed.add(signature);
        }
    }

    public static Model load(Path path) {
        return load(path, new SessionOptions());
    }

    /** Restores the variables, runs the init op and compiles each signature. */
    public static Model load(Path path, SessionOptions options) {
        return load(path.toString(), options);
    }

    /** The same for a path as text, which is taken as UTF-8 whatever the JVM's locale. */
    public static Model load(String path, SessionOptions options) {
        byte[][] tags = options.tags == null ? null : Native.utf8(options.tags);
        RunOptions run = options.loadOptions;
        long flag = run.beginRun();
        try {
            long address = options.open(nativeOptions ->
                    Native.loadModel(Native.utf8(path), tags, nativeOptions, run.timeoutMillis, run.proto, flag));
            return new Model(new Session(address, path));
        } finally {
            run.endRun(flag);
        }
    }

    public Map<String, Signature> signatures() {
        return Collections.unmodifiableMap(signatures);
    }

    /** An empty key means "serving_default", or else the only signature. A missing one is NOT_FOUND. */
    public Signature signature(String key) {
        Signature named = signatures.get(key);
        return named != null
                ? named
                : listed.get(session.handle.use(model -> Native.findSignature(model, Native.utf8(key))));
    }

    /** For feeding and fetching by name. Holding it is enough to keep the model alive. */
    public Session session() {
        return session;
    }

    /** For each vocabulary table, how many keys were looked up since the load, and which of them it did not know. */
    public List<TableStatistics> tableStatistics() {
        return session.tableStatistics();
    }

    /** The serialised MetaGraphDef. */
    public byte[] metaGraphDef() {
        return session.handle.use(Native::metaGraphDef);
    }

    /** Calls the only signature, or else "serving_default". */
    public Map<String, Tensor> call(Map<String, Tensor> inputs) {
        return call("", inputs);
    }

    public Map<String, Tensor> call(String key, Map<String, Tensor> inputs) {
        return call(key, inputs, RunOptions.DEFAULT);
    }

    /** An input may be left out if it has a default or is not needed. Outputs come in the order of their keys. */
    public Map<String, Tensor> call(String key, Map<String, Tensor> inputs, RunOptions options) {
        Signature signature = signature(key);
        Iterator<Tensor> results = Transfer.run(
                        session.handle,
                        session.handle,
                        inOrder(signature, inputs),
                        signature.outputs().size(),
                        options,
                        (model, flag, layout, arrays, places) -> Native.runSignature(
                                model,
                                signature.index,
                                options.timeoutMillis,
                                options.proto,
                                flag,
                                layout,
                                arrays,
                                places))
                .iterator();
        Map<String, Tensor> outputs = new LinkedHashMap<>();
        for (String output : signature.outputs().keySet()) {
            outputs.put(output, results.next());
        }
        return outputs;
    }

    /** Waits for the runs in progress, then frees the model. Its results stay valid. */
    @Override
    public void close() {
        session.close();
        session.graph().close();
    }

    private static Tensor[] inOrder(Signature signature, Map<String, Tensor> inputs) {
        Set<String> keys = signature.inputs().keySet();
        for (String given : inputs.keySet()) {
            if (!keys.contains(given)) {
                throw new PlateauException(
                        PlateauException.Code.INVALID_ARGUMENT,
                        "signature '" + signature.key() + "' has no input '" + given + "'; it has " + keys);
            }
        }
        return keys.stream().map(inputs::get).toArray(Tensor[]::new);
    }
}
