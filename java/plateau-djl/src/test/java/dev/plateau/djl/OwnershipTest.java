package dev.plateau.djl;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import ai.djl.engine.EngineException;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.Shape;
import ai.djl.training.GradientCollector;
import dev.plateau.MemoryMXBean;
import dev.plateau.Plateau;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

final class OwnershipTest {
    private static final int MIB = 1 << 20;
    private static final Shape ONE_MIB = new Shape(MIB / Float.BYTES);

    private final MemoryMXBean memory = Plateau.memory();
    private final NDManager manager = NDManager.newBaseManager();

    @AfterEach
    void closeManager() {
        Plateau.setMemoryLimit(0);
        manager.close();
    }

    @Test
    void useAfterCloseThrows() {
        NDManager child = manager.newSubManager();
        NDArray array = child.ones(new Shape(2));
        array.setRequiresGradient(true);
        NDArray gradient = array.getGradient();
        gradient.attach(manager);
        child.close();
        assertTrue(array.isReleased() && gradient.isReleased());
        assertThrows(IllegalStateException.class, array::toFloatArray);
        assertThrows(IllegalStateException.class, gradient::toFloatArray);
        assertThrows(
                IllegalStateException.class, () -> manager.ones(new Shape(2)).add(array));
        assertThrows(IllegalStateException.class, () -> child.ones(new Shape(2)));
        array.close();
    }

    @Test
    void arraysMoveBetweenManagersAndComeBackFromLoans() {
        NDArray lent = manager.create(1f);
        NDArray returned;
        NDArray detached;
        try (NDManager outer = manager.newSubManager()) {
            lent.tempAttach(outer);
            try (NDManager inner = outer.newSubManager()) {
                lent.tempAttach(inner);
                detached = lent.add(1);
                detached.detach();
            }
            assertSame(outer, lent.getManager());
            returned = outer.ret(lent.add(2));
        }
        assertSame(manager, lent.getManager());
        assertEquals(2, manager.getManagedArrays().size());
        manager.close();
        assertTrue(lent.isReleased() && returned.isReleased());
        assertEquals(2, detached.getFloat());
        detached.close();
    }

    @Test
    void closingAManagerReturnsItsBytes() {
        NDArray array = manager.ones(ONE_MIB);
        long held = memory.getNativeTensorBytes();
        manager.close();
        assertTrue(array.isReleased());
        assertTrue(memory.getNativeTensorBytes() <= held - MIB);
    }

    @Test
    void droppedArraysAreFreedThoughTheirManagerLives() {
        long reclaimed = memory.getTensorsReclaimed();
        long collections = memory.getCollectionsRequested();
        staysBounded("arrays", () -> manager.ones(ONE_MIB));
        assertTrue(memory.getTensorsReclaimed() >= reclaimed + 1000);
        assertEquals(collections, memory.getCollectionsRequested());
    }

    @Test
    void smallDroppedArraysDoNotHideWhatTheyKeepAlive() {
        NDArray weights = manager.ones(ONE_MIB);
        weights.setRequiresGradient(true);
        staysBounded("records", () -> {
            try (GradientCollector collector = manager.getEngine().newGradientCollector();
                    NDArray doubled = weights.mul(2)) {
                collector.zeroGradients();
                doubled.sum();
            }
        });
        staysBounded("views", () -> {
            try (NDArray whole = manager.ones(new Shape(512, 512))) {
                whole.get(0);
            }
        });
        NDArray texts = manager.create(new String[] {new String(new char[MIB])});
        staysBounded("strings", () -> texts.concat(texts));
    }

    @Test
    void aLimitFreesWhatIsUnreachableAndRefusesTheRest() {
        NDArray large = manager.ones(new Shape(8 * MIB));
        Plateau.setMemoryLimit(memory.getUsedBytes() + 4 * MIB);
        for (int i = 0; i < 20; i++) {
            NDManager.newBaseManager().ones(ONE_MIB);
        }
        assertTrue(assertThrows(EngineException.class, () -> large.tile(8))
                .getMessage()
                .contains("RESOURCE_EXHAUSTED"));
        assertEquals(1, large.getFloat(0));
    }

    @Test
    void aCollectorThatStaysOpenKeepsNothing() {
        NDArray weights = manager.ones(ONE_MIB);
        weights.setRequiresGradient(true);
        Plateau.setMemoryLimit(memory.getUsedBytes() + 16 * MIB);
        try (GradientCollector collector = manager.getEngine().newGradientCollector()) {
            for (int i = 0; i < 100; i++) {
                try (NDManager batch = manager.newSubManager()) {
                    NDArray product = batch.ones(ONE_MIB).mul(weights);
                    product.exp();
                    collector.backward(product.sum());
                }
            }
        }
        assertEquals(100, weights.getGradient().getFloat(0));
    }

    @Test
    void anArrayCanBeReadWhileAnotherThreadWritesIt() throws Exception {
        NDArray counter = manager.zeros(new Shape(64));
        ExecutorService writer = Executors.newSingleThreadExecutor();
        Future<?> writing = writer.submit(() -> IntStream.range(0, 20_000).forEach(i -> counter.addi(1)));
        writer.shutdown();
        while (!writing.isDone()) {
            float[] seen = counter.toFloatArray();
            assertEquals(seen[0], seen[63]);
        }
        writing.get();
        assertEquals(20_000, counter.getFloat(0));
    }

    /** The bound is the one that docs/java.md gives, and the freed blocks that two threads keep for reuse. */
    private void staysBounded(String what, Runnable dropAMebibyteOrMore) {
        long before = memory.getUsedBytes();
        for (int i = 0; i < 1500; i++) {
            dropAMebibyteOrMore.run();
            assertTrue(memory.getUsedBytes() < before + (460 + 2 * 65) * MIB, what);
        }
    }
}
