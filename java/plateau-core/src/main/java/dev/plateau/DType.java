package dev.plateau;

/** The type of a tensor's elements. */
public enum DType {
    // In the order of TensorFlow's numbers.
    UNKNOWN(0),
    FLOAT32(4),
    FLOAT64(8),
    INT32(4),
    UINT8(1),
    INT16(2),
    INT8(1),
    STRING(0),
    COMPLEX64(8),
    INT64(8),
    BOOL(1),
    QINT8(1),
    QUINT8(1),
    QINT32(4),
    BFLOAT16(2),
    QINT16(2),
    QUINT16(2),
    UINT16(2),
    COMPLEX128(16),
    FLOAT16(2),
    RESOURCE(0),
    VARIANT(0),
    UINT32(4),
    UINT64(8),
    FLOAT8_E5M2(1),
    FLOAT8_E4M3FN(1);

    private static final DType[] BY_NUMBER = values();

    private final int byteSize;

    DType(int byteSize) {
        this.byteSize = byteSize;
    }

    /** The size of one element, or 0 if elements are not plain numbers. */
    public int byteSize() {
        return byteSize;
    }

    static DType fromNumber(long number) {
        return number >= 0 && number < BY_NUMBER.length ? BY_NUMBER[(int) number] : UNKNOWN;
    }
}
