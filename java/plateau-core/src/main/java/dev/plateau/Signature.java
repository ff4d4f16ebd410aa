package dev.plateau;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/** One way to call a model. A sparse entry appears as "key/indices", "key/values" and "key/dense_shape". */
public final class Signature {
    final int index;
    private final String key;
    private final String problem;
    private final Map<String, TensorInfo> inputs;
    private final Map<String, TensorInfo> outputs;

    Signature(int index, Reply reply) {
        this.index = index;
        key = reply.text();
        problem = reply.text();
        inputs = readTensors(reply);
        outputs = readTensors(reply);
    }

    public String key() {
        return key;
    }

    /** In the order of their keys. */
    public Map<String, TensorInfo> inputs() {
        return inputs;
    }

    public Map<String, TensorInfo> outputs() {
        return outputs;
    }

    /** Why it cannot run, if it cannot. */
    public Optional<String> problem() {
        return problem.isEmpty() ? Optional.empty() : Optional.of(problem);
    }

    private static Map<String, TensorInfo> readTensors(Reply reply) {
        Map<String, TensorInfo> tensors = new LinkedHashMap<>();
        for (long left = reply.number(); left > 0; left--) {
            tensors.put(reply.text(), new TensorInfo(reply.text(), reply.number() != 0, reply.number() != 0, reply));
        }
        return Collections.unmodifiableMap(tensors);
    }
}
