package dev.plateau.djl;

import static dev.plateau.djl.Failures.require;

import ai.djl.MalformedModelException;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.AbstractSymbolBlock;
import ai.djl.nn.ParameterList;
import ai.djl.training.ParameterStore;
import ai.djl.util.PairList;
import dev.plateau.PlateauException;
import dev.plateau.RunOptions;
import dev.plateau.SessionOptions;
import dev.plateau.Signature;
import dev.plateau.Tensor;
import dev.plateau.TensorInfo;
import java.nio.file.Path;
import java.util.Base64;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One signature of a SavedModel, with the options and the order of DJL's TensorFlow engine. Safe on any thread. */
final class SavedModelBlock extends AbstractSymbolBlock implements AutoCloseable {
    private static final String DEFAULT_KEY = "serving_default";
    private static final String RESIZED_AT_CENTRES =
            "an input of a SavedModel comes from a manager that resized an image as PyTorch does; for the pixels of DJL's TensorFlow engine, resize in the translator or on NDManager.newBaseManager(\"TensorFlow\"), or set ai.djl.default_engine=TensorFlow";
    private static final Logger LOGGER = LoggerFactory.getLogger(SavedModelBlock.class);

    private final dev.plateau.Model model;
    private final String key;
    /** Those of the engine that loaded the model, by the name that the user gave it. */
    private final Conventions conventions;

    private final PairList<String, Shape> inputs;
    private final PairList<String, Shape> outputs;
    private final AtomicBoolean hasWarned = new AtomicBoolean();

    private SavedModelBlock(dev.plateau.Model model, Signature signature, Conventions conventions) {
        this.model = model;
        this.conventions = conventions;
        key = signature.key();
        inputs = describe(signature.inputs());
        outputs = describe(signature.outputs());
    }

    static SavedModelBlock load(Path folder, Map<String, ?> options, Conventions conventions)
            throws MalformedModelException {
        dev.plateau.Model model;
        try {
            model = dev.plateau.Model.load(folder, toSessionOptions(options));
        } catch (PlateauException e) {
            if (e.code() == PlateauException.Code.RESOURCE_EXHAUSTED) {
                throw Failures.translate(e);
            }
            throw new MalformedModelException(e.getMessage(), e);
        }
        try {
            return new SavedModelBlock(
                    model, choose(model.signatures(), options.get("SignatureDefKey"), folder), conventions);
        } catch (MalformedModelException e) {
            model.close();
            throw e;
        }
    }

    /** The key is null if the user named none. */
    private static Signature choose(Map<String, Signature> signatures, Object key, Path folder)
            throws MalformedModelException {
        Signature signature = signatures.get(key == null ? DEFAULT_KEY : key.toString());
        if (signature != null) {
            return signature;
        }
        if (signatures.isEmpty()) {
            throw new MalformedModelException("the SavedModel in " + folder + " has no signature");
        }
        if (key != null) {
            throw new MalformedModelException("SignatureDefKey: the SavedModel in " + folder + " has no signature '"
                    + key + "'; it has " + signatures.keySet());
        }
        Signature first = signatures.values().iterator().next();
        LOGGER.warn("'{}' is not among the signatures {}; using '{}'", DEFAULT_KEY, signatures.keySet(), first.key());
        return first;
    }

    @Override
    protected NDList forwardInternal(
            ParameterStore store, NDList arrays, boolean training, PairList<String, Object> params) {
        require(!arrays.isEmpty(), "expected the inputs %s, got none", inputs.keys());
        PlateauNDManager manager = PlateauNDManager.own(arrays.getManager());
        arrays.forEach(this::checkResizing);
        return Scopes.unrecorded(scope -> {
            Map<String, Tensor> feeds = new HashMap<>();
            Map<String, Tensor> results = Collections.emptyMap();
            try {
                for (int i = 0; i < arrays.size(); i++) {
                    String input = keyOf(arrays.get(i), i);
                    require(!feeds.containsKey(input), "the input '%s' is given twice", input);
                    feeds.put(input, ManagedArray.read(scope, arrays.get(i)).toTensor());
                }
                results = model.call(key, feeds);
                NDList list = new NDList(outputs.size());
                for (String output : outputs.keys()) {
                    NDArray array = manager.adopt(conventions, scope.copyOf(results.get(output)));
                    array.setName(output);
                    list.add(array);
                }
                return list;
            } finally {
                feeds.values().forEach(Tensor::close);
                results.values().forEach(Tensor::close);
            }
        });
    }

    @Override
    public void initialize(NDManager manager, DataType dataType, Shape... shapes) {
        // The variables were restored at load.
    }

    @Override
    public boolean isInitialized() {
        return true;
    }

    @Override
    public ParameterList getDirectParameters() {
        return new ParameterList();
    }

    @Override
    public PairList<String, Shape> describeInput() {
        return inputs;
    }

    @Override
    public PairList<String, Shape> describeOutput() {
        return outputs;
    }

    /** As the signature declares them. */
    @Override
    public Shape[] getOutputShapes(Shape[] inputShapes) {
        return outputs.values().toArray(new Shape[0]);
    }

    @Override
    public void close() {
        model.close();
    }

    /**
     * An image that was resized under PyTorch's conventions has the right shape but different pixels, so no other check
     * would catch it. That is an error if the program named the engine "TensorFlow". Any other program may want
     * PyTorch's pixels, so it only gets a warning.
     */
    private void checkResizing(NDArray input) {
        boolean surely = ManagedArray.inheritedFrom(input) == Conventions.RESIZED_AS_IN_PYTORCH;
        require(!surely || conventions == Conventions.PYTORCH, RESIZED_AT_CENTRES);
        boolean perhaps = input instanceof ManagedArray && ((ManagedArray) input).getManager().hasResizedAtCentres;
        if ((surely || perhaps) && !hasWarned.getAndSet(true)) {
            LOGGER.warn(RESIZED_AT_CENTRES);
        }
    }

    private String keyOf(NDArray array, int position) {
        String name = array.getName();
        if (name != null && !name.isEmpty()) {
            require(inputs.contains(name), "signature '%s' has no input '%s'; it has %s", key, name, inputs.keys());
            return name;
        }
        require(position < inputs.size(), "signature '%s' has only the inputs %s", key, inputs.keys());
        return inputs.keyAt(position);
    }

    private static PairList<String, Shape> describe(Map<String, TensorInfo> tensors) {
        PairList<String, Shape> shapes = new PairList<>();
        tensors.keySet().stream()
                .sorted()
                .forEach(name ->
                        shapes.add(name, new Shape(tensors.get(name).shape().orElse(new long[0]))));
        return shapes;
    }

    private static SessionOptions toSessionOptions(Map<String, ?> options) throws MalformedModelException {
        SessionOptions session =
                new SessionOptions().maxThreads(Integer.getInteger("ai.djl.tensorflow.num_intraop_threads", 0));
        Object tags = options.get("Tags") != null ? options.get("Tags") : "serve";
        if (tags instanceof String[]) {
            session.tags((String[]) tags);
        } else {
            session.tags(
                    String.valueOf(tags).isEmpty()
                            ? new String[0]
                            : String.valueOf(tags).split(","));
        }
        return session.configProto(protoBytes(options, "ConfigProto"))
                .loadOptions(RunOptions.fromProto(protoBytes(options, "RunOptions")));
    }

    /** From bytes, base64, or a message of any protobuf runtime, so that this depends on none. */
    private static byte[] protoBytes(Map<String, ?> options, String name) throws MalformedModelException {
        Object proto = options.get(name);
        try {
            if (proto instanceof String) {
                return Base64.getDecoder().decode((String) proto);
            }
            return (byte[])
                    (proto == null || proto instanceof byte[]
                            ? proto
                            : proto.getClass().getMethod("toByteArray").invoke(proto));
        } catch (IllegalArgumentException | ReflectiveOperationException e) {
            throw new MalformedModelException(
                    name + ": expected a message, its bytes or their base64, got " + proto, e);
        }
    }
}
