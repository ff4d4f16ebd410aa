package dev.plateau.djl;

import static dev.plateau.djl.Failures.require;

import ai.djl.Device;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import ai.djl.ndarray.types.SparseFormat;
import dev.plateau.InternalEager;
import dev.plateau.InternalEager.Value;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** The life of an array: its elements, its manager and its gradient. {@link PlateauNDArray} adds the maths. */
abstract class ManagedArray implements NDArray {
    private static final AtomicLong UIDS = new AtomicLong();

    final Cell cell;
    volatile Members.Entry membership;

    /** False for the view of a gradient, whose cell is its array's. */
    private final boolean ownsCell;

    /**
     * TensorFlow's for the outputs of a model of the engine of that name, and for all that is computed from them. Such
     * outputs go to the caller's manager, which may be the default engine's.
     */
    private final Conventions inherited;

    private PlateauNDManager manager;
    private volatile Gradient gradient;
    private volatile boolean released;
    private boolean wasLent;
    private String name;
    private String uid;

    ManagedArray(Cell cell, boolean ownsCell, Conventions inherited) {
        this.cell = cell;
        this.ownsCell = ownsCell;
        this.inherited = inherited;
    }

    /** The elements of any engine's array, watched if it requires a gradient. */
    static Value read(InternalEager scope, NDArray array) {
        if (!(array instanceof ManagedArray)) {
            return Creation.copyOfForeign(scope, array);
        }
        ManagedArray own = (ManagedArray) array;
        own.checkOpen();
        Value value = own.cell.read(scope);
        Gradient gradient = own.gradient;
        return gradient == null ? value : Collector.watch(value, gradient);
    }

    static ManagedArray own(NDArray array) {
        require(array instanceof ManagedArray, "cannot write to an array of another engine: %s", array.getClass());
        return (ManagedArray) array;
    }

    /** The conventions that an array of any engine hands down to the arrays that are computed from it. */
    static Conventions inheritedFrom(NDArray array) {
        return array instanceof ManagedArray ? ((ManagedArray) array).inherited : Conventions.PYTORCH;
    }

    final Conventions conventions() {
        return inherited.or(manager.conventions());
    }

    /** A new array on this one's manager. */
    final NDArray map(UnaryOperator<Value> function) {
        return manager.make(inherited, scope -> function.apply(read(scope, this)));
    }

    final NDArray zip(NDArray other, BinaryOperator<Value> function) {
        return map(x -> function.apply(x, read(x.scope(), other)));
    }

    final NDArray zip(Number number, BinaryOperator<Value> function) {
        return map(conventions().with(function, number));
    }

    final NDList mapToList(Function<Value, List<Value>> function) {
        return Scopes.compute(scope -> {
            NDList results = new NDList();
            for (Value result : function.apply(read(scope, this))) {
                results.add(manager.adopt(inherited, result));
            }
            return results;
        });
    }

    /** Replaces the elements with a function of them. */
    final NDArray update(UnaryOperator<Value> function) {
        return Scopes.compute(scope -> {
            Value old = read(scope, this);
            Value next = function.apply(old);
            require(
                    Arrays.equals(old.shape(), next.shape())
                            && (Types.isFloat(old.dtype()) || !Types.isFloat(next.dtype())),
                    "cannot store a result of %s in an array of %s",
                    next,
                    old);
            write(Types.cast(next, old.dtype()));
            return this;
        });
    }

    final NDArray update(Number number, BinaryOperator<Value> function) {
        return update(conventions().with(function, number));
    }

    /**
     * Differentiation always stops at an array that requires a gradient, so the history of its new value is dropped.
     */
    final void write(Value value) {
        checkOpen();
        cell.write(gradient == null ? value : value.call("StopGradient"));
    }

    final void clearGradient() {
        Gradient own = gradient;
        if (own != null) {
            own.cell.clear();
        }
    }

    @Override
    public String getName() {
        return name;
    }

    @Override
    public void setName(String name) {
        this.name = name;
    }

    @Override
    public synchronized String getUid() {
        if (uid == null) {
            uid = "plateau-" + UIDS.incrementAndGet();
        }
        return uid;
    }

    @Override
    public DataType getDataType() {
        return cell.dataType();
    }

    @Override
    public Shape getShape() {
        return cell.shape();
    }

    @Override
    public Device getDevice() {
        return Device.cpu();
    }

    @Override
    public SparseFormat getSparseFormat() {
        return SparseFormat.DENSE;
    }

    @Override
    public PlateauNDManager getManager() {
        return manager;
    }

    @Override
    public void attach(NDManager to) {
        moveTo(PlateauNDManager.own(to), true);
    }

    @Override
    public void returnResource(NDManager to) {
        moveTo(PlateauNDManager.own(to), false);
    }

    @Override
    public void tempAttach(NDManager to) {
        PlateauNDManager borrower = PlateauNDManager.own(to);
        if (borrower != manager) {
            borrower.tempAttachInternal(manager, getUid(), this);
            detach();
            manager = borrower;
            wasLent = true;
        }
    }

    @Override
    public void detach() {
        leave(manager);
        manager = manager.home().root;
    }

    @Override
    public void setRequiresGradient(boolean required) {
        checkOpen();
        Gradient old = gradient;
        if (required && old == null) {
            require(getDataType().isFloating(), "only floats can have a gradient, got %s", getDataType());
            gradient = new Gradient(getDataType(), getShape());
            update(UnaryOperator.identity());
        } else if (!required && old != null) {
            gradient = null;
            old.cell.close();
        }
    }

    @Override
    public boolean hasGradient() {
        return gradient != null;
    }

    /** A view: writing to it changes the gradient, and closing it does not. */
    @Override
    public NDArray getGradient() {
        checkOpen();
        Gradient own = gradient;
        if (own == null) {
            throw new IllegalStateException("the array has no gradient: call setRequiresGradient(true) first");
        }
        return manager.enlist(new PlateauNDArray(own.cell, false, inherited));
    }

    @Override
    public void intern(NDArray replacement) {
        if (replacement == this) {
            return;
        }
        boolean hadGradient = hasGradient();
        setRequiresGradient(false); // The shape may change.
        Scopes.compute(scope -> {
            write(read(scope, replacement));
            return null;
        });
        setRequiresGradient(hadGradient && getDataType().isFloating());
        replacement.close();
    }

    @Override
    public boolean isReleased() {
        return released || cell.isClosed();
    }

    @Override
    public void close() {
        released = true;
        leave(manager);
        if (ownsCell) {
            cell.close();
        }
        Gradient own = gradient;
        if (own != null) {
            own.cell.close();
        }
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof NDArray && contentEquals((NDArray) other);
    }

    /** Equality goes by the elements, and those can change. */
    @Override
    public int hashCode() {
        return 0;
    }

    @Override
    public String toString() {
        return toDebugString();
    }

    final void moveTo(PlateauNDManager to, boolean obeyCap) {
        to.checkAccepts(obeyCap);
        leave(manager);
        manager = to;
        if (wasLent && to.hasBorrowed(uid)) {
            to.attachUncappedInternal(uid, this); // It goes back to a borrowing manager, which returns it later.
        } else {
            to.addMember(this);
        }
    }

    private void leave(PlateauNDManager from) {
        membership = null;
        if (wasLent) {
            from.detachInternal(uid);
        }
    }

    private void checkOpen() {
        if (released) {
            throw Cell.closed();
        }
    }
}
