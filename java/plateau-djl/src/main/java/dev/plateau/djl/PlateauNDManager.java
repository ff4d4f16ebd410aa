package dev.plateau.djl;

import static dev.plateau.djl.Failures.require;
import static dev.plateau.djl.Failures.unsupported;

import ai.djl.Device;
import ai.djl.ndarray.BaseNDManager;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.NDScope;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import ai.djl.util.PairList;
import dev.plateau.DType;
import dev.plateau.InternalEager;
import dev.plateau.InternalEager.Value;
import dev.plateau.djl.Draws.Distribution;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;

/** Makes arrays, and closes those that are still in use when it is closed. */
class PlateauNDManager extends BaseNDManager {
    private final Members members = new Members();

    /** Whether an image here was resized under PyTorch's conventions, which is of concern to a SavedModel. */
    volatile boolean hasResizedAtCentres;

    private PlateauNDManager(NDManager parent) {
        super(parent, Device.cpu());
    }

    /** The manager at the top of an engine's tree. It keeps nothing alive. */
    static PlateauNDManager newRoot(PlateauEngine engine) {
        // The base class's constructor asks for the engine. A captured variable is set by then, and a field is not.
        final class Root extends PlateauNDManager implements SystemNDManager {
            Root() {
                super(null);
            }

            @Override
            PlateauEngine home() {
                return engine;
            }

            @Override
            void addMember(ManagedArray array) {}

            @Override
            public void attachUncappedInternal(String resourceId, AutoCloseable resource) {}

            @Override
            public void detachInternal(String resourceId) {}
        }
        return new Root();
    }

    static PlateauNDManager own(NDManager manager) {
        require(manager instanceof PlateauNDManager, "expected a manager of the Plateau engine, got %s", manager);
        return (PlateauNDManager) manager;
    }

    static void checkDevice(Device device) {
        if (device != null && !Device.Type.CPU.equals(device.getDeviceType())) {
            throw unsupported("the device " + device);
        }
    }

    /** The engine whose tree this manager is in. */
    PlateauEngine home() {
        return ((PlateauNDManager) parent).home();
    }

    /** Puts a base manager, with all below it, in the tree of another engine. */
    final void moveTo(PlateauEngine engine) {
        parent = engine.root;
    }

    final Conventions conventions() {
        return getEngine().conventions;
    }

    final NDArray make(Function<InternalEager, Value> function) {
        return make(Conventions.PYTORCH, function);
    }

    final NDArray make(Conventions inherited, Function<InternalEager, Value> function) {
        return Scopes.compute(scope -> adopt(inherited, function.apply(scope)));
    }

    final NDArray adopt(Conventions inherited, Value value) {
        checkAccepts(true);
        return enlist(new PlateauNDArray(new Cell(value), true, inherited));
    }

    final NDArray enlist(PlateauNDArray array) {
        array.moveTo(this, true);
        NDScope.register(array);
        return array;
    }

    final void checkAccepts(boolean obeyCap) {
        if (closed.get()) {
            throw closedAlready();
        }
        if (obeyCap && capped.get()) {
            throw new IllegalStateException("the NDManager is capped, and takes no more arrays");
        }
    }

    final boolean hasBorrowed(String arrayUid) {
        return tempResources.containsKey(arrayUid);
    }

    void addMember(ManagedArray array) {
        if (!members.add(array)) {
            array.close();
            throw closedAlready();
        }
    }

    @Override
    public final PlateauEngine getEngine() {
        return PlateauPredictor.isUnderTensorFlow() ? PlateauEngine.TENSORFLOW : home();
    }

    @Override
    public NDManager newSubManager(Device on) {
        checkDevice(on);
        PlateauNDManager child = new PlateauNDManager(this);
        attachUncappedInternal(child.uid, child);
        return child;
    }

    @Override
    public List<NDArray> getManagedArrays() {
        List<NDArray> arrays = members.list();
        arrays.addAll(super.getManagedArrays());
        return arrays;
    }

    @Override
    public void close() {
        super.close();
        members.close();
    }

    @Override
    public ByteBuffer allocateDirect(int capacity) {
        return ByteBuffer.allocateDirect(capacity).order(ByteOrder.nativeOrder());
    }

    /** An array with other conventions counts as one of another engine. */
    @Override
    public NDArray from(NDArray array) {
        if (array == null || (array instanceof ManagedArray && ((ManagedArray) array).conventions() == conventions())) {
            return array;
        }
        NDArray copy = make(scope -> ManagedArray.read(scope, array));
        copy.setName(array.getName());
        return copy;
    }

    /** Reads what {@link NDList#encode} writes, in any of its encodings. */
    @Override
    public NDList load(Path path) {
        try (InputStream in = new BufferedInputStream(Files.newInputStream(path))) {
            return NDList.decode(this, in);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public NDArray create(Buffer data, Shape shape, DataType dataType) {
        return make(scope -> Creation.copyOf(scope, data, shape, dataType));
    }

    @Override
    public NDArray create(String[] data, Charset charset, Shape shape) {
        return make(scope -> Creation.strings(scope, data, charset, shape));
    }

    @Override
    public NDArray zeros(Shape shape, DataType dataType) {
        return full(shape, 0, dataType);
    }

    @Override
    public NDArray ones(Shape shape, DataType dataType) {
        return full(shape, 1, dataType);
    }

    @Override
    public NDArray full(Shape shape, int value) {
        return make(scope -> Creation.full(
                scope, DType.INT32, shape.getShape(), conventions().argument(value)));
    }

    @Override
    public NDArray full(Shape shape, float value, DataType dataType) {
        return make(scope -> Creation.full(scope, Types.toNative(dataType), shape.getShape(), value));
    }

    @Override
    public NDArray arange(int start, int stop, int step, DataType dataType) {
        Conventions rules = conventions();
        return make(scope -> rules.range(
                scope, Types.toNative(dataType), rules.argument(start), rules.argument(stop), rules.argument(step)));
    }

    @Override
    public NDArray arange(float start, float stop, float step, DataType dataType) {
        return make(scope -> conventions().range(scope, Types.toNative(dataType), start, stop, step));
    }

    @Override
    public NDArray linspace(float start, float stop, int count, boolean endpoint) {
        return make(scope -> conventions().linspace(scope, start, stop, count, endpoint));
    }

    @Override
    public NDArray eye(int rows, int columns, int diagonal, DataType dataType) {
        return make(scope -> Creation.eye(scope, Types.toNative(dataType), rows, columns, diagonal));
    }

    @Override
    public NDArray randomInteger(long low, long high, Shape shape, DataType dataType) {
        return make(scope -> Types.cast(Draws.integers(scope, shape.getShape(), low, high), Types.toNative(dataType)));
    }

    @Override
    public NDArray randomPermutation(long n) {
        return make(scope -> Sorting.order(Draws.uniform(scope, DType.FLOAT64, n), 0, false));
    }

    @Override
    public NDArray randomUniform(float low, float high, Shape shape, DataType dataType) {
        return draw(Distribution.UNIFORM, low, high - low, shape, dataType);
    }

    @Override
    public NDArray randomNormal(float mean, float deviation, Shape shape, DataType dataType) {
        return draw(Distribution.NORMAL, mean, deviation, shape, dataType);
    }

    @Override
    public NDArray truncatedNormal(float mean, float deviation, Shape shape, DataType dataType) {
        return draw(Distribution.TRUNCATED_NORMAL, mean, deviation, shape, dataType);
    }

    // Left out

    @Override
    public NDArray createCSR(Buffer data, long[] rowStarts, long[] indices, Shape shape) {
        throw unsupported("createCSR");
    }

    @Override
    public NDArray createRowSparse(Buffer data, Shape dataShape, long[] indices, Shape shape) {
        throw unsupported("createRowSparse");
    }

    @Override
    public NDArray createCoo(Buffer data, long[][] indices, Shape shape) {
        throw unsupported("createCoo");
    }

    @Override
    public NDArray randomMultinomial(int n, NDArray probabilities) {
        throw unsupported("randomMultinomial");
    }

    @Override
    public NDArray randomMultinomial(int n, NDArray probabilities, Shape shape) {
        throw unsupported("randomMultinomial");
    }

    @Override
    public NDArray sampleNormal(NDArray mean, NDArray deviation) {
        throw unsupported("sampleNormal");
    }

    @Override
    public NDArray sampleNormal(NDArray mean, NDArray deviation, Shape shape) {
        throw unsupported("sampleNormal");
    }

    @Override
    public NDArray samplePoisson(NDArray rate) {
        throw unsupported("samplePoisson");
    }

    @Override
    public NDArray samplePoisson(NDArray rate, Shape shape) {
        throw unsupported("samplePoisson");
    }

    @Override
    public NDArray sampleGamma(NDArray alpha, NDArray beta) {
        throw unsupported("sampleGamma");
    }

    @Override
    public NDArray sampleGamma(NDArray alpha, NDArray beta, Shape shape) {
        throw unsupported("sampleGamma");
    }

    @Override
    public void invoke(String operation, NDArray[] inputs, NDArray[] outputs, PairList<String, ?> params) {
        throw unsupported("invoke");
    }

    @Override
    public NDList invoke(String operation, NDList inputs, PairList<String, ?> params) {
        throw unsupported("invoke");
    }

    private NDArray draw(Distribution distribution, float offset, float scale, Shape shape, DataType dataType) {
        return make(scope -> conventions()
                .draw(scope, distribution, Types.toNative(dataType), shape.getShape())
                .call("Mul", scale)
                .call("AddV2", offset));
    }

    private static IllegalStateException closedAlready() {
        return new IllegalStateException("the NDManager has been closed");
    }
}
