package dev.plateau.djl;

import static dev.plateau.djl.Failures.require;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.index.NDArrayIndexer;
import ai.djl.ndarray.index.NDIndex;
import ai.djl.ndarray.index.full.NDIndexFullPick;
import ai.djl.ndarray.index.full.NDIndexFullSlice;
import ai.djl.ndarray.index.full.NDIndexFullTake;
import java.util.Arrays;

/** {@code get} and {@code set}. A result is always an array of its own: writing to it leaves the source alone. */
final class Indexer extends NDArrayIndexer {
    private final PlateauNDManager manager;

    Indexer(PlateauNDManager manager) {
        this.manager = manager;
    }

    @Override
    public NDArray get(NDArray array, NDIndex index) {
        NDIndexFullPick pick =
                NDIndexFullPick.fromIndex(index, array.getShape()).orElse(null);
        if (pick != null) {
            int skipped = index.getEllipsisIndex() >= 0 && index.getEllipsisIndex() <= pick.getAxis()
                    ? array.getShape().dimension() - index.getRank()
                    : 0;
            return pick(array, pick.getIndices(), pick.getAxis() + skipped);
        }
        Conventions inherited = ManagedArray.inheritedFrom(array);
        NDIndex resolved = inherited.or(manager.conventions()).resolve(index, array.getShape());
        return manager.make(inherited, scope -> new Selection(ManagedArray.read(scope, array), resolved).read());
    }

    @Override
    public NDArray get(NDArray array, NDIndexFullPick pick) {
        return pick(array, pick.getIndices(), pick.getAxis());
    }

    @Override
    public NDArray get(NDArray array, NDIndexFullTake take) {
        return get(array, new NDIndex().addAllDim(take.getAxis()).addIndices("{}", take.getIndices()));
    }

    @Override
    public NDArray get(NDArray array, NDIndexFullSlice slice) {
        return get(array, toIndex(slice));
    }

    @Override
    public void set(NDArray array, NDIndex index, Object values) {
        require(values instanceof Number || values instanceof NDArray, "expected a Number or an NDArray to store");
        ManagedArray.own(array).update(x -> new Selection(x, index)
                .write(
                        values instanceof Number
                                ? x.scope().scalar(x.dtype(), (Number) values)
                                : ManagedArray.read(x.scope(), (NDArray) values)));
    }

    @Override
    public void set(NDArray array, NDIndexFullSlice slice, NDArray values) {
        set(array, toIndex(slice), values);
    }

    @Override
    public void set(NDArray array, NDIndexFullSlice slice, Number value) {
        set(array, toIndex(slice), value);
    }

    private NDArray pick(NDArray array, NDArray indices, int axis) {
        return manager.make(
                ManagedArray.inheritedFrom(array),
                scope -> Indexing.pick(ManagedArray.read(scope, array), ManagedArray.read(scope, indices), axis));
    }

    static NDIndex toIndex(NDIndexFullSlice slice) {
        NDIndex index = new NDIndex();
        for (int axis = 0; axis < slice.getMin().length; axis++) {
            if (Arrays.binarySearch(slice.getToSqueeze(), axis) >= 0) {
                index.addIndices(slice.getMin()[axis]);
            } else {
                index.addSliceDim(slice.getMin()[axis], slice.getMax()[axis], slice.getStep()[axis]);
            }
        }
        return index;
    }
}
