package dev.plateau.djl;

import static dev.plateau.djl.Failures.unsupported;

import ai.djl.ndarray.types.DataType;
import dev.plateau.DType;
import dev.plateau.InternalEager.Value;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;

/** DJL's data types, and which one a result has when its operands differ. The rules are PyTorch's. */
final class Types {
    private static final Map<DataType, DType> TO_NATIVE = new EnumMap<>(DataType.class);
    private static final Map<DType, DataType> TO_DJL = new EnumMap<>(DType.class);
    private static final Map<DType, String> NAMES = new EnumMap<>(DType.class);
    private static final Map<DType, String> CASTS = new EnumMap<>(DType.class);

    static {
        for (DataType type : DataType.values()) {
            if (type != DataType.UNKNOWN && type != DataType.COMPLEX64) {
                DType dtype = type == DataType.BOOLEAN ? DType.BOOL : DType.valueOf(type.name());
                TO_NATIVE.put(type, dtype);
                TO_DJL.put(dtype, type);
                NAMES.put(dtype, dtype.name().toLowerCase(Locale.ROOT));
                CASTS.put(dtype, "Cast; DstT = " + name(dtype));
            }
        }
    }

    private Types() {}

    static DType toNative(DataType type) {
        return supported(TO_NATIVE.get(type), type);
    }

    static DataType toDjl(DType dtype) {
        return supported(TO_DJL.get(dtype), dtype);
    }

    /** As the attributes of an op spell it. */
    static String name(DType dtype) {
        return NAMES.get(dtype);
    }

    static boolean isFloat(DType dtype) {
        return toDjl(dtype).isFloating();
    }

    static Value cast(Value x, DType dtype) {
        return x.dtype() == dtype ? x : x.call(CASTS.get(dtype));
    }

    static Value toFloat(Value x) {
        return isFloat(x.dtype()) ? x : cast(x, DType.FLOAT32);
    }

    /** For sums and products, which would soon overflow a narrow integer. */
    static Value widen(Value x) {
        return isFloat(x.dtype()) ? x : cast(x, DType.INT64);
    }

    /** A scalar decides only if it is of a higher kind, in the order boolean, integer, float. */
    static DType common(Value x, Value y) {
        if (kind(x.dtype()) == kind(y.dtype()) && (x.rank() == 0) != (y.rank() == 0)) {
            return x.rank() == 0 ? y.dtype() : x.dtype();
        }
        return common(x.dtype(), y.dtype());
    }

    static DType common(DType a, DType b) {
        if (a == b || kind(a) != kind(b)) {
            return kind(a) > kind(b) ? a : b;
        }
        if (isFloat(a) && a.byteSize() == b.byteSize()) {
            return DType.FLOAT32;
        }
        DType wider = a.byteSize() > b.byteSize() ? a : b;
        if (isUnsigned(a) == isUnsigned(b) || (a.byteSize() != b.byteSize() && !isUnsigned(wider))) {
            return wider;
        }
        return wider.byteSize() == 1 ? DType.INT16 : wider.byteSize() == 2 ? DType.INT32 : DType.INT64;
    }

    /** A number takes the array's dtype if that can hold it. */
    static DType common(DType dtype, Number number) {
        if (isFloat(dtype)) {
            return dtype;
        }
        if (!(number instanceof Integer
                || number instanceof Long
                || number instanceof Short
                || number instanceof Byte)) {
            return number instanceof Float ? DType.FLOAT32 : DType.FLOAT64;
        }
        return dtype != DType.BOOL && holds(dtype, number.longValue()) ? dtype : DType.INT64;
    }

    private static boolean holds(DType dtype, long number) {
        int bits = Byte.SIZE * dtype.byteSize();
        if (isUnsigned(dtype)) {
            return number >= 0 && (bits == Long.SIZE || number >> bits == 0);
        }
        return number >> (bits - 1) == number >> (Long.SIZE - 1);
    }

    static boolean isUnsigned(DType dtype) {
        return toDjl(dtype).getFormat() == DataType.Format.UINT;
    }

    private static int kind(DType dtype) {
        return dtype == DType.BOOL ? 0 : isFloat(dtype) ? 2 : 1;
    }

    private static <T> T supported(T translation, Object type) {
        if (translation == null) {
            throw unsupported("the data type " + type);
        }
        return translation;
    }
}
