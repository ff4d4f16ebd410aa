package dev.plateau.djl;

import static dev.plateau.djl.Failures.require;

import dev.plateau.DType;
import dev.plateau.InternalEager.Value;
import java.util.Arrays;

/** Products of vectors and matrices, as NumPy defines them. */
final class Products {
    private Products() {}

    static Value matMul(Value x, Value y) {
        require(x.rank() > 0 && y.rank() > 0, "matMul takes no scalars, got %s and %s", x, y);
        DType dtype = Types.common(x, y);
        Value left = Types.cast(x.rank() == 1 ? Shapes.expand(x, 0) : x, dtype);
        Value product = left.call("BatchMatMulV2", Types.cast(y.rank() == 1 ? Shapes.expand(y, 1) : y, dtype));
        int rank = product.rank();
        return Shapes.reshape(
                product,
                Shapes.splice(product.shape(), x.rank() == 1 ? rank - 2 : rank - 1, y.rank() == 1 ? rank : rank - 1));
    }

    /** Sums over the last axis of {@code x} and the last but one of {@code y}. */
    static Value dot(Value x, Value y) {
        if (x.rank() == 0 || y.rank() == 0) {
            return Arithmetic.MULTIPLY.apply(x, y);
        }
        if (y.rank() <= 2) {
            return matMul(x, y);
        }
        Value right = Shapes.move(y, new long[] {y.rank() - 2}, 0);
        long[] shape = Shapes.splice(right.shape(), 0, 1, Arrays.copyOf(x.shape(), x.rank() - 1));
        return Shapes.reshape(matMul(x, Shapes.flatten(right, 1, -1)), shape);
    }
}
