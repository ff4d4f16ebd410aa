package dev.plateau.djl;

import ai.djl.modality.cv.Image.Interpolation;
import ai.djl.modality.cv.transform.CenterCrop;
import ai.djl.modality.cv.transform.Normalize;
import ai.djl.modality.cv.transform.Resize;
import ai.djl.modality.cv.transform.ToTensor;
import ai.djl.modality.cv.util.NDImageUtils;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDArrays;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.Activation;
import ai.djl.translate.Batchifier;
import ai.djl.translate.Pipeline;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * Calls of every method that DJL's TensorFlow engine implements, for each of its numeric types. They use only DJL's API,
 * so that {@link #main} can record the answers of that engine.
 */
final class TensorFlowCases {
    private static final List<DataType> TYPES = Arrays.asList(
            DataType.FLOAT32,
            DataType.FLOAT64,
            DataType.INT32,
            DataType.INT64,
            DataType.UINT8,
            DataType.INT8,
            DataType.BOOLEAN);
    private static final float NAN = Float.NaN;
    private static final int[] NO_AXES = {};

    private final Map<String, Function<NDManager, Object>> cases = new LinkedHashMap<>();

    private TensorFlowCases() {
        numbers();
        pairs();
        functions();
        reductions();
        orders();
        shapes();
        indices();
        images();
        creation();
        draws();
    }

    static Map<String, Function<NDManager, Object>> all() {
        return new TensorFlowCases().cases;
    }

    /** Writes the answers to the file that the argument names, and leaves out the cases that the engine refuses. */
    public static void main(String[] arguments) throws IOException {
        List<String> lines = new ArrayList<>();
        all().forEach((name, call) -> {
            try (NDManager manager = NDManager.newBaseManager("TensorFlow")) {
                if (!manager.getClass().getName().startsWith("ai.djl.tensorflow.")) {
                    throw new AssertionError("DJL's own engine must answer, but got " + manager.getClass());
                }
                lines.add(name + " = " + describe(call.apply(manager)));
            } catch (RuntimeException refusal) {
                checkStillAnswers(name); // There is no answer for Plateau to match.
            }
        });
        Files.write(Paths.get(arguments[0]), lines);
    }

    /** Once a kernel has failed, that engine refuses every later op, and the cases that follow would be lost. */
    private static void checkStillAnswers(String lastCase) {
        try (NDManager manager = NDManager.newBaseManager("TensorFlow")) {
            manager.create(1f).neg().toFloatArray();
        } catch (RuntimeException e) {
            throw new AssertionError("the engine gives no more answers after the case '" + lastCase + "'", e);
        }
    }

    static String describe(Object answer) {
        if (answer instanceof NDList) {
            return ((NDList) answer).stream().map(TensorFlowCases::describe).collect(Collectors.joining(" | "));
        }
        if (!(answer instanceof NDArray)) {
            return String.valueOf(answer);
        }
        NDArray array = (NDArray) answer;
        StringBuilder text = new StringBuilder(array.getDataType() + " " + array.getShape());
        if (!array.isEmpty()) {
            for (Object element : array.getDataType() == DataType.STRING ? array.toStringArray() : array.toArray()) {
                text.append(' ').append(element);
            }
        }
        return text.toString();
    }

    private void numbers() {
        for (Number n : new Number[] {3, -2.5f, 300L}) {
            onMatrix("add " + n, x -> x.add(n));
            onMatrix("mul " + n, x -> x.mul(n));
            onMatrix("div " + n, x -> x.div(n));
            onMatrix("mod " + n, x -> x.mod(n));
            onMatrix("eq " + n, x -> x.eq(n));
            onMatrix("gt " + n, x -> x.gt(n));
        }
        onMatrix("sub", x -> x.sub(2.5));
        onMatrix("pow", x -> x.abs().pow(2.5));
        onMatrix("maximum", x -> x.maximum(2.5));
        onMatrix("minimum", x -> x.minimum(2.5));
        onMatrix("neq", x -> x.neq(2.5));
        onMatrix("gte", x -> x.gte(2.5));
        onMatrix("lt", x -> x.lt(2.5));
        onMatrix("lte", x -> x.lte(-6.5));
        onMatrix("contentEquals a number", x -> x.onesLike().contentEquals(1.5));
        onMatrix("in place", x -> x.addi(1.5).muli(2.5).subi(0.5).divi(3));
        onMatrix("modi and powi", x -> x.modi(4).powi(2.0));
        onMatrix("rsub", x -> NDArrays.sub(2.5, x));
        onMatrix("rdiv", x -> NDArrays.div(50.5, x.add(1)));
        onMatrix("rmod", x -> NDArrays.mod(50.5, x.add(1)));
        onMatrix("rpow", x -> NDArrays.pow(2.5, x.abs().minimum(4)));
        onMatrix("rsubi", x -> NDArrays.subi(2.5, x));
        onMatrix("rdivi", x -> NDArrays.divi(50.5, x.add(1)));
        onMatrix("rmodi", x -> NDArrays.modi(50.5, x.add(1)));
        onMatrix("rpowi", x -> NDArrays.powi(2.5, x.abs().minimum(4)));
        onMatrix("clip", x -> x.clip(-1.5, 3));
    }

    private void pairs() {
        onPair("add", NDArray::add);
        onPair("sub", NDArray::sub);
        onPair("mul", NDArray::mul);
        onPair("div", NDArray::div);
        onPair("divi", NDArray::divi);
        onPair("rdivi", (x, y) -> x.add(1).getNDArrayInternal().rdivi(y));
        onPair("mod", NDArray::mod);
        onPair("modi", NDArray::modi);
        onPair("rmodi", (x, y) -> x.add(1).getNDArrayInternal().rmodi(y));
        onPair("pow", (x, y) -> x.pow(y.abs()));
        onPair("maximum", NDArray::maximum);
        onPair("minimum", NDArray::minimum);
        onPair("atan2", NDArray::atan2);
        onPair("comparisons", (x, y) -> new NDList(x.gt(y), x.gte(y), x.lt(y), x.lte(y)));
        onPair("equality", (x, y) -> new NDList(x.eq(y), x.neq(y)));
        onPair("logic", (x, y) -> new NDList(x.logicalAnd(y), x.logicalOr(y), x.logicalXor(y), x.logicalNot()));
        onPair("stack", (x, y) -> y.stack(x.get(0), -1));
        onPair("concat", (x, y) -> x.concat(y.expandDims(0)));
        onPair("matMul of matrices", (x, y) -> x.matMul(x.transpose()));
        onPair("matMul of batches", (x, y) -> x.expandDims(0).matMul(y.expandDims(1)));
        onPair("matMul of a vector", (x, y) -> y.matMul(x.transpose()));
        onPair("matMul of a vector and a column", (x, y) -> y.matMul(y.expandDims(1)));
        onPair("matMul of a column and a vector", (x, y) -> y.expandDims(1).matMul(y.get("1:2")));
        add("strings eq", m -> m.create(new String[] {"a", "b"}).eq(m.create("b")));
    }

    private void functions() {
        onMatrix("sign", x -> new NDList(x.sign(), x.signi()));
        onMatrix("neg", x -> new NDList(x.neg(), x.negi()));
        onMatrix("abs", NDArray::abs);
        onMatrix("square", NDArray::square);
        onMatrix("roots", x -> new NDList(x.sqrt(), x.cbrt()));
        onMatrix("round", NDArray::round);
        onMatrix("floor and ceil", x -> new NDList(x.floor(), x.ceil()));
        onMatrix(
                "logarithms",
                x -> new NDList(x.log(), x.log2(), x.log10(), x.div(9).exp()));
        onMatrix("toDegrees", NDArray::toDegrees);
        onMatrix("toRadians", NDArray::toRadians);
        onMatrix("angles", x -> new NDList(x.sin(), x.cos(), x.tan(), x.atan()));
        onFloats("arcs", x -> new NDList(x.asin(), x.acos(), x.atanh(), x.erf(), x.erfinv()), -0.5f, 0.25f, 1, 2);
        onFloats("hyperbolic", x -> new NDList(x.sinh(), x.cosh(), x.tanh(), x.asinh(), x.acosh()), -0.5f, 1, 2);
        onFloats("isNaN and isInfinite", x -> new NDList(x.isNaN(), x.isInfinite()), NAN, 1, -1 / 0f);
        onFloats("NaN in pairs", x -> new NDList(x.maximum(0), x.minimum(0), x.clip(0, 1), x.sign()), NAN, 2);
        onMatrix("relu", Activation::relu);
        onMatrix("activations", x -> new NDList(Activation.sigmoid(x), Activation.softSign(x), Activation.selu(x)));
        onMatrix("swish", x -> Activation.swish(x, 0.5f));
        onMatrix("softmax", x -> new NDList(x.softmax(0), x.softmax(-1), x.logSoftmax(0), x.logSoftmax(1)));
        onMatrix(
                "softmax of a scalar",
                x -> new NDList(x.get(0, 0).softmax(0), x.get(0, 0).logSoftmax(0)));
        onMatrix("oneHot", x -> x.get(0).oneHot(3, 2.5f, -1, DataType.INT32));
        for (DataType type : TYPES) {
            onMatrix("toType " + type, x -> x.toType(type, true));
        }
        onFloats("toType past 255", x -> x.toType(DataType.UINT8, false), 255.9f, 256, 270.5f, -0.5f, -9);
        add("names of copies", m -> {
            NDArray x = m.create(1f);
            x.setName("x");
            return Arrays.asList(
                    x.duplicate().getName(),
                    x.toType(DataType.INT32, false).getName(),
                    x.toType(DataType.FLOAT32, false).getName(),
                    x.toDevice(x.getDevice(), true).getName());
        });
    }

    private void reductions() {
        onAxes("max", NDArray::max, (x, axes) -> x.max(axes, true));
        onAxes("min", NDArray::min, NDArray::min);
        onAxes("sum", NDArray::sum, (x, axes) -> x.sum(axes, true));
        onAxes("prod", NDArray::prod, NDArray::prod);
        onAxes("mean", NDArray::mean, NDArray::mean);
        onAxes("norm", x -> x.norm(true), NDArray::norm);
        onMatrix("truth", x -> new NDList(x.all(), x.any(), x.none(), x.countNonzero()));
        onMatrix("cumSum", x -> new NDList(x.cumSum(), x.cumSum(-1)));
        onMatrix("cumSum of a scalar", x -> x.get(0, 0).cumSum());
        onMatrix("cumSum of nothing", x -> x.get("0:0").cumSum(1));
        onFloats("extremes of NaN", x -> new NDList(x.max(), x.min()), 1, NAN, 3);
    }

    private void orders() {
        onMatrix("argMax", NDArray::argMax);
        onMatrix("argMax and argMin", x -> new NDList(x.argMax(0), x.argMax(-1), x.argMin(1)));
        onMatrix("argSort up", x -> new NDList(x.argSort(), x.argSort(0)));
        onMatrix("argSort down", x -> new NDList(x.argSort(-1, false), x.argSort(0, false)));
        onMatrix("sort", x -> new NDList(x.sort(), x.sort(0)));
        onMatrix(
                "sort of a scalar",
                x -> new NDList(x.get(0, 0).sort(), x.get(0, 0).argSort()));
        onFloats("ties", x -> new NDList(x.argSort(), x.argSort(0, false), x.argMax(0)), 2, 1, 2, 0, 1, 2, -0f);
        onFloats("positions beside NaN", x -> new NDList(x.argMax(0), x.argMin(0)), 1, NAN, 3, 0);
        onFloats("positions after NaN", x -> new NDList(x.argMax(0), x.argMin(0)), NAN, 1, 3, 0);
        onFloats("order beside NaN", x -> new NDList(x.argSort(), x.argSort(0, false), x.sort()), 1, 3, 0, NAN);
        add("sort of the lowest int", m -> m.create(new int[] {1, Integer.MIN_VALUE, 0})
                .sort());
    }

    private void shapes() {
        onGrid("split in sections", x -> x.split(2, 1));
        onGrid("split from 0", x -> x.split(new long[] {0, 1}, 1));
        onGrid("split at the end", x -> x.split(new long[] {1, 4}, 1));
        onGrid("split twice at one place", x -> x.split(new long[] {2, 2}, 1));
        onGrid("split nowhere", x -> x.split(new long[0]));
        onGrid("split of nothing", x -> x.get("0:0").split(2));
        onGrid("squeeze", x -> x.reshape(1, 12, 1).squeeze());
        onGrid("squeeze of an axis", x -> x.reshape(1, 12, 1).squeeze(-1));
        onGrid("squeeze of no axes", x -> x.reshape(1, 12, 1).squeeze(NO_AXES));
        onGrid("reshape", x -> new NDList(x.reshape(-1, 2), x.flatten(), x.expandDims(-1)));
        onGrid("transpose", x -> new NDList(x.transpose(), x.swapAxes(0, 1), x.flip(1), x.flip()));
        onGrid("broadcast", x -> x.get(1).broadcast(2, 4));
        onGrid(
                "tile",
                x -> new NDList(
                        x.get(0).tile(2), x.get(0, 1).tile(2), x.get(":, :1").tile(1, 2)));
        onGrid("tile by counts", x -> x.get(":2, :2").tile(new long[] {2, 1}));
        onGrid("tile of nothing", x -> x.get("0:0").tile(2));
        onGrid("like", x -> new NDList(x.get(0).zerosLike(), x.get(0).onesLike()));
        onGrid("batches", x -> Batchifier.STACK.unbatchify(new NDList(x))[1]);
        add("diagonal", m -> diagonal(m.arange(9).reshape(3, 3)));
        add("diagonal of four axes", m -> diagonal(m.arange(36).reshape(2, 3, 2, 3)));
    }

    private void indices() {
        for (String index : new String[] {
            "1",
            "-1, -2",
            "-4",
            "1:",
            ":, 1:3",
            "..., ::2",
            "-5:",
            ":, :-6",
            ":, 2:9",
            "2:1",
            "2:0:-1",
            "-1::-1",
            ":0:-1"
        }) {
            onGrid("get " + index, x -> x.get(index));
        }
        onGrid("get by a mask", x -> x.get(x.get(":, 0").gt(0)));
        onGrid("booleanMask", x -> x.booleanMask(x.get(0).gt(1), 1));
        onGrid("booleanMask of numbers", x -> x.booleanMask(x.get(":, 0")));
    }

    private void images() {
        float[] mean = {0.4f, 0.5f, 0.6f};
        float[] deviation = {0.2f, 0.3f, 0.4f};
        for (Interpolation how : Interpolation.values()) {
            onImage("resize " + how, x -> NDImageUtils.resize(x, 3, 2, how));
            add("enlarge " + how, m -> NDImageUtils.resize(image(m).get(":2, :3, :1"), 4, 3, how));
            add("resize of a batch " + how, m -> NDImageUtils.resize(image(m).expandDims(0), 2, 1, how));
        }
        onImage("toTensor", x -> NDImageUtils.toTensor(x.get(":2, :2")));
        onImage(
                "toTensor of a batch",
                x -> NDImageUtils.toTensor(x.get(":1, :2").expandDims(0)));
        onImage("normalize", x -> NDImageUtils.normalize(x.get(":2, :2"), mean, deviation));
        onImage(
                "normalize of a batch",
                x -> NDImageUtils.normalize(x.get(":2, :1").expandDims(0), 100, 50));
        add("crop", m -> NDImageUtils.crop(image(m), 1, 2, 2, 1));
        add("toTensor of grey", m -> NDImageUtils.toTensor(NDImageUtils.resize(image(m).get("..., :1"), 2)));
        add("pipeline", m -> new Pipeline(
                        new CenterCrop(), new Resize(2), new ToTensor(), new Normalize(mean, deviation))
                .transform(new NDList(image(m).toType(DataType.UINT8, false))));
    }

    private void creation() {
        for (DataType type : TYPES) {
            add("full, " + type, m -> m.full(new Shape(2), 2.5f, type));
            add("arange of ints, " + type, m -> m.arange(5, 0, -2, type));
            add("arange of floats, " + type, m -> m.arange(0.5f, 4.75f, 1.5f, type));
            add("arange of nothing, " + type, m -> m.arange(3, 1, 1, type));
            add("eye, " + type, m -> m.eye(2, 3, 1, type));
        }
        add("full of a large int", m -> m.full(new Shape(1), 16_777_217));
        add("arange of large ints", m -> m.arange(16_777_217, 16_777_220));
        add("arange in tenths", m -> new NDList(m.arange(0, 0.3f, 0.1f), m.arange(0.1f, 0.6f, 0.1f)));
        add("linspace", m -> new NDList(m.linspace(0, 1, 4), m.linspace(2, 9, 1), m.linspace(2, 9, 0)));
        add("linspace without the end", m -> new NDList(m.linspace(0, 1, 4, false), m.linspace(0, 10, 4, false)));
    }

    /** Each case has a seed of its own, since that engine does not start again when it is given a seed twice. */
    private void draws() {
        Shape shape = new Shape(2, 3);
        int nextSeed = -1;
        for (DataType type : Arrays.asList(DataType.FLOAT32, DataType.FLOAT64)) {
            int seed = nextSeed--;
            add("seeded draws, " + type, m -> {
                m.getEngine().setRandomSeed(seed);
                NDList draws = new NDList();
                for (int round = 0; round < 2; round++) {
                    draws.add(m.randomUniform(-1, 3, shape, type));
                    draws.add(m.randomNormal(1, 2, shape, type));
                    draws.add(m.truncatedNormal(1, 2, shape, type));
                }
                return draws;
            });
        }
        add("seeded draws of two types", m -> {
            m.getEngine().setRandomSeed(7);
            return new NDList(
                    m.randomNormal(shape), m.randomNormal(shape, DataType.FLOAT64), m.randomNormal(new Shape()));
        });
    }

    private void add(String name, Function<NDManager, Object> call) {
        if (cases.put(name, call) != null) {
            throw new AssertionError("two cases are named " + name);
        }
    }

    private void onEachType(String name, Function<NDManager, NDArray> input, Function<NDArray, Object> call) {
        for (DataType type : TYPES) {
            add(name + ", " + type, m -> call.apply(convert(input.apply(m), type)));
        }
    }

    private void onMatrix(String name, Function<NDArray, Object> call) {
        onEachType(name, m -> m.create(new float[][] {{7.5f, -7, 2.5f}, {0, 120, 100}}), call);
    }

    private void onPair(String name, BiFunction<NDArray, NDArray, Object> call) {
        onMatrix(
                name + " of arrays",
                x -> call.apply(x, convert(x.getManager().create(new float[] {-2, 3, 2}), x.getDataType())));
    }

    private void onAxes(String name, Function<NDArray, Object> whole, BiFunction<NDArray, int[], Object> along) {
        onMatrix(name, whole);
        onMatrix(name + " of rows", x -> along.apply(x, new int[] {-1}));
        onMatrix(name + " of no axes", x -> along.apply(x, NO_AXES));
        onFloats(name + " of nothing", whole);
    }

    private void onImage(String name, Function<NDArray, Object> call) {
        onEachType(name, TensorFlowCases::image, call);
    }

    private void onFloats(String name, Function<NDArray, Object> call, float... values) {
        add(name, m -> call.apply(m.create(values)));
    }

    private void onGrid(String name, Function<NDArray, Object> call) {
        add(name, m -> call.apply(m.arange(12).reshape(3, 4)));
    }

    private static NDArray image(NDManager manager) {
        float[] pixels = new float[5 * 7 * 3];
        for (int i = 0; i < pixels.length; i++) {
            pixels[i] = 255 - i * i * 37 % 256;
        }
        return manager.create(pixels, new Shape(5, 7, 3));
    }

    /** By way of int32, since C++ leaves open what becomes of a float that the type cannot hold. */
    private static NDArray convert(NDArray floats, DataType type) {
        return (type.isFloating() ? floats : floats.toType(DataType.INT32, false)).toType(type, false);
    }

    /** The oldest API, which the tests are compiled for, lacks this method. */
    private static Object diagonal(NDArray x) {
        try {
            return x.getClass().getMethod("diagonal").invoke(x);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }
}
