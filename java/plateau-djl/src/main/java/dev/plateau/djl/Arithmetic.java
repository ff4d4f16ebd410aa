package dev.plateau.djl;

import ai.djl.ndarray.NDArray;
import dev.plateau.DType;
import dev.plateau.InternalEager.Value;
import java.util.function.BinaryOperator;
import java.util.function.UnaryOperator;

/** Element-wise functions, with broadcasting and the promotion of dtypes. */
final class Arithmetic {
    static final BinaryOperator<Value> ADD = promoted("AddV2");
    static final BinaryOperator<Value> SUBTRACT = promoted("Sub");
    static final BinaryOperator<Value> MULTIPLY = promoted("Mul");
    static final BinaryOperator<Value> DIVIDE = inFloats("RealDiv");
    static final BinaryOperator<Value> MODULO = promoted("FloorMod");
    /** Of integers, and rounded towards zero. */
    static final BinaryOperator<Value> QUOTIENT = promoted("Div");
    /** Has the sign of the dividend, where {@link #MODULO} has that of the divisor. */
    static final BinaryOperator<Value> REMAINDER = promoted("Mod");

    static final BinaryOperator<Value> POWER = promoted("Pow");
    static final BinaryOperator<Value> MAXIMUM = promoted("Maximum");
    static final BinaryOperator<Value> MINIMUM = promoted("Minimum");
    static final BinaryOperator<Value> XLOGY = inFloats("Xlogy");
    static final BinaryOperator<Value> ATAN2 = inFloats("Atan2");

    static final BinaryOperator<Value> EQUAL = comparison("Equal");
    static final BinaryOperator<Value> NOT_EQUAL = comparison("NotEqual");
    static final BinaryOperator<Value> GREATER = comparison("Greater");
    static final BinaryOperator<Value> GREATER_EQUAL = comparison("GreaterEqual");
    static final BinaryOperator<Value> LESS = comparison("Less");
    static final BinaryOperator<Value> LESS_EQUAL = comparison("LessEqual");

    private Arithmetic() {}

    /** Binds the second operand to a number. */
    static UnaryOperator<Value> with(BinaryOperator<Value> function, Number number) {
        return x -> {
            DType dtype = Types.common(x.dtype(), number);
            return function.apply(Types.cast(x, dtype), x.scope().scalar(dtype, number));
        };
    }

    static UnaryOperator<Value> with(BinaryOperator<Value> function, NDArray other) {
        return x -> function.apply(x, ManagedArray.read(x.scope(), other));
    }

    static BinaryOperator<Value> swapped(BinaryOperator<Value> function) {
        return (x, y) -> function.apply(y, x);
    }

    static Value logic(String op, Value x, Value y) {
        return Types.cast(x, DType.BOOL).call(op, Types.cast(y, DType.BOOL));
    }

    /** Integers are whole already. */
    static Value rounded(String op, Value x) {
        return Types.isFloat(x.dtype()) ? x.call(op) : x;
    }

    static Value truncate(Value x) {
        return x.call("Less", 0).call("SelectV2", rounded("Ceil", x), rounded("Floor", x));
    }

    static Value cubeRoot(Value x) {
        return x.call("Abs").call("Pow", 1.0 / 3).call("Mul", x.call("Sign"));
    }

    static Value clip(Value x, Number low, Number high) {
        return Types.cast(x, Types.common(Types.common(x.dtype(), low), high)).call("ClipByValue", low, high);
    }

    /** As in MXNet, a condition vector whose length matches the first axis, and not the last, selects whole rows. */
    static Value where(Value condition, Value x, Value y) {
        Value mask = Types.cast(condition, DType.BOOL);
        if (mask.rank() == 1 && x.rank() > 1 && mask.dim(0) == x.dim(0) && mask.dim(0) != x.dim(x.rank() - 1)) {
            mask = Shapes.along(mask, 0, x.rank());
        }
        DType dtype = Types.common(x, y);
        return mask.call("SelectV2", Types.cast(x, dtype), Types.cast(y, dtype));
    }

    private static BinaryOperator<Value> promoted(String op) {
        return (x, y) -> Types.cast(apply(op, x, y, Types.common(x, y)), Types.common(x, y));
    }

    private static BinaryOperator<Value> comparison(String op) {
        return (x, y) -> {
            // A scalar that an integer array cannot hold must not wrap around.
            boolean areIntegers = !Types.isFloat(x.dtype()) && !Types.isFloat(y.dtype());
            return apply(op, x, y, areIntegers ? Types.common(x.dtype(), y.dtype()) : Types.common(x, y));
        };
    }

    private static BinaryOperator<Value> inFloats(String op) {
        return (x, y) -> {
            DType dtype = Types.common(x, y);
            return apply(op, x, y, Types.isFloat(dtype) ? dtype : DType.FLOAT32);
        };
    }

    private static Value apply(String op, Value x, Value y, DType dtype) {
        DType numeric = dtype == DType.BOOL ? DType.INT32 : dtype;
        return Types.cast(x, numeric).call(op, Types.cast(y, numeric));
    }
}
