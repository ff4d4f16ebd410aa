package dev.plateau;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.nio.ByteBuffer;
import java.nio.FloatBuffer;
import org.junit.jupiter.api.Test;

class InternalEagerTest {
    @Test
    void bytesOutliveTheirScope() {
        FloatBuffer data = FloatBuffer.wrap(new float[] {1, 2, 3, 4}, 1, 3);
        InternalEager.Value value;
        ByteBuffer bytes;
        try (InternalEager scope = new InternalEager(0)) {
            value = scope.copyOf(DType.FLOAT32, new long[] {2}, data);
            bytes = value.toBytes();
        }
        assertFalse(bytes.isDirect());
        assertEquals(FloatBuffer.wrap(new float[] {2, 3}), bytes.asFloatBuffer());
        assertEquals(1, data.position());
        assertThrows(IllegalStateException.class, value::toBytes);
    }

    @Test
    void aShortBufferIsRefused() {
        try (InternalEager scope = new InternalEager(0)) {
            assertThrows(
                    IllegalArgumentException.class,
                    () -> scope.copyOf(DType.FLOAT32, new long[] {3}, FloatBuffer.allocate(2)));
        }
    }
}
