package dev.plateau.djl;

import static dev.plateau.djl.Failures.require;
import static dev.plateau.djl.Failures.unsupported;

import ai.djl.ndarray.index.NDIndex;
import ai.djl.ndarray.index.dim.NDIndexAll;
import ai.djl.ndarray.index.dim.NDIndexBooleans;
import ai.djl.ndarray.index.dim.NDIndexElement;
import ai.djl.ndarray.index.dim.NDIndexFixed;
import ai.djl.ndarray.index.dim.NDIndexNull;
import ai.djl.ndarray.index.dim.NDIndexSlice;
import ai.djl.ndarray.index.dim.NDIndexTake;
import dev.plateau.InternalEager.Value;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** What an {@link NDIndex} selects of one value: first its slices and fixed indices, then its arrays, as in PyTorch. */
final class Selection {
    private final Value source;
    private final long[] begin;
    private final long[] end;
    private final long[] step;

    /** For each axis that is left by the slices, the source's axis, or -1 for a new one. */
    private final List<Integer> keptAxes = new ArrayList<>();

    private final List<Value> arrays = new ArrayList<>();
    /** Which of the kept axes each array indexes. */
    private long[] arrayAxes = {};

    private int nextAxis;

    Selection(Value source, NDIndex index) {
        this.source = source;
        begin = new long[source.rank()];
        end = source.shape();
        step = Shapes.filled(source.rank(), 1);

        List<NDIndexElement> elements = index.getIndices();
        int used = 0;
        for (NDIndexElement element : elements) {
            used += element instanceof NDIndexNull ? 0 : element.getRank();
        }
        require(used <= source.rank(), "an index of %d axes is too long for %s", used, source);
        for (int i = 0; i < elements.size(); i++) {
            keep(i == index.getEllipsisIndex() ? source.rank() - used : 0);
            add(elements.get(i));
        }
        keep(source.rank() - nextAxis);
    }

    Value read() {
        return select(source);
    }

    /** The source, with the selected elements replaced. */
    Value write(Value values) {
        Value typed = Types.cast(values, source.dtype());
        if (!arrays.isEmpty()) {
            Value places = select(Shapes.reshape(Creation.count(source.scope(), source.size()), source.shape()));
            return Indexing.put(source, places, fit(typed, places.shape()));
        }
        Value part = slice(source);
        Value update = Shapes.reshape(fit(typed, keptShape(part)), part.shape());
        return part == source ? update : source.call("TensorStridedSliceUpdate", begin, end, step, update);
    }

    private void add(NDIndexElement element) {
        if (element instanceof NDIndexNull) {
            keptAxes.add(-1);
        } else if (element instanceof NDIndexFixed) {
            fix(((NDIndexFixed) element).getIndex());
        } else if (element instanceof NDIndexSlice) {
            narrow((NDIndexSlice) element);
        } else if (element instanceof NDIndexTake) {
            addArray(ManagedArray.read(source.scope(), ((NDIndexTake) element).getIndex()));
        } else if (element instanceof NDIndexBooleans) {
            Value mask = ManagedArray.read(source.scope(), ((NDIndexBooleans) element).getIndex());
            Indexing.indicesOfMask(source, mask, nextAxis).forEach(this::addArray);
        } else if (element instanceof NDIndexAll) {
            keep(1);
        } else {
            throw unsupported("a pick in set, or beside other indices");
        }
    }

    private void keep(int count) {
        for (int i = 0; i < count; i++) {
            keptAxes.add(nextAxis++);
        }
    }

    private void fix(long index) {
        long length = source.dim(nextAxis);
        require(index >= -length && index < length, "axis %d of %s has no index %d", nextAxis, source, index);
        begin[nextAxis] = index < 0 ? index + length : index;
        end[nextAxis] = begin[nextAxis] + 1;
        nextAxis++;
    }

    private void narrow(NDIndexSlice slice) {
        long length = source.dim(nextAxis);
        step[nextAxis] = slice.getStep() != null ? slice.getStep() : 1;
        boolean forwards = step[nextAxis] > 0;
        begin[nextAxis] = slice.getMin() != null ? slice.getMin() : forwards ? 0 : length;
        end[nextAxis] = slice.getMax() != null ? slice.getMax() : forwards ? length : -length - 1;
        keep(1);
    }

    private void addArray(Value indices) {
        arrays.add(indices);
        arrayAxes = Shapes.splice(arrayAxes, arrayAxes.length, arrayAxes.length, keptAxes.size());
        keep(1);
    }

    private Value slice(Value x) {
        for (int axis = 0; axis < x.rank(); axis++) {
            if (begin[axis] != 0 || end[axis] != x.dim(axis) || step[axis] != 1) {
                return x.call("StridedSlice", begin, end, step);
            }
        }
        return x;
    }

    private long[] keptShape(Value part) {
        long[] shape = new long[keptAxes.size()];
        Arrays.setAll(shape, i -> keptAxes.get(i) < 0 ? 1 : part.dim(keptAxes.get(i)));
        return shape;
    }

    private Value select(Value x) {
        Value part = slice(x);
        Value kept = Shapes.reshape(part, keptShape(part));
        if (arrays.isEmpty()) {
            return kept;
        }
        // The arrays' shape replaces their axes if those are neighbours, and otherwise comes first.
        Value gathered = Indexing.at(Shapes.move(kept, arrayAxes, 0), arrays);
        boolean areNeighbours = arrayAxes[arrays.size() - 1] - arrayAxes[0] == arrays.size() - 1;
        long[] newAxes = Shapes.axesFrom(0, gathered.rank() - kept.rank() + arrays.size());
        return areNeighbours ? Shapes.move(gathered, newAxes, (int) arrayAxes[0]) : gathered;
    }

    /** Broadcasts, or adds and drops axes of length 1. */
    private static Value fit(Value values, long[] shape) {
        boolean isSame = Arrays.equals(Shapes.withoutOnes(values.shape()), Shapes.withoutOnes(shape));
        return isSame ? Shapes.reshape(values, shape) : Shapes.broadcast(values, shape);
    }
}
