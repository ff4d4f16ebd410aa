package dev.plateau;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import javax.management.JMException;
import javax.management.ObjectName;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class OwnershipTest {
    private final MemoryMXBean memory = Plateau.memory();
    private final float[] values = new float[Ranker.LARGE];

    @AfterEach
    void everyByteComesBack() {
        Plateau.setMemoryLimit(0);
        Reclaimer.collectFully();
        assertEquals(0, memory.getUsedBytes(), memory.getLedger());
        assertEquals(0, memory.getNativeTensorBytes());
    }

    @Test
    void onlyTensorsOverOneMebibyteAreNative() {
        try (Tensor small = Tensor.of(new float[1 << 18], 1 << 18);
                Tensor large = Tensor.of(values, values.length)) {
            assertEquals(1 << 20, small.byteSize());
            assertEquals(large.byteSize(), memory.getNativeTensorBytes());
        }
        assertEquals(0, memory.getNativeTensorBytes());
    }

    @Test
    void forgottenNativeTensorsDoNotPileUp() {
        long before = memory.getCollectionsRequested();
        try (Model model = Model.load(Ranker.PATH)) {
            for (int i = 0; i < 200; i++) {
                Ranker.echo(model, Tensor.of(values, values.length));
                assertTrue(memory.getNativeTensorBytes() < 768 << 20);
            }
        }
        assertEquals(before, memory.getCollectionsRequested());
    }

    @Test
    void forgottenNativeTensorsStayUnderALimit() {
        Plateau.setMemoryLimit(32 << 20);
        long before = memory.getTensorsReclaimed();
        try (Model model = Model.load(Ranker.PATH)) {
            for (int i = 0; i < 20; i++) {
                Ranker.echo(model, Tensor.of(values, values.length));
            }
        }
        assertTrue(memory.getTensorsReclaimed() - before >= 32);
    }

    @Test
    void closedTensorsAskForNoCollection() {
        long before = memory.getCollectionsRequested();
        for (int i = 0; i < 100; i++) {
            Tensor.of(values, values.length).close();
        }
        assertEquals(before, memory.getCollectionsRequested());
    }

    @Test
    void aLoadAtTheLimitFreesForgottenModels() {
        long before = memory.getModelsReclaimed();
        Plateau.setMemoryLimit(3 << 20);
        for (int i = 0; i < 40; i++) {
            Ranker.check(Model.load(Ranker.PATH));
        }
        assertTrue(memory.getModelsReclaimed() > before);
    }

    @Test
    void theBeanCountsTensors() throws JMException {
        try (Model model = Model.load(Ranker.PATH)) {
            long[] counts = countsOverJmx();
            Map<String, Tensor> request = Ranker.request();
            model.call(request);
            request.values().forEach(Tensor::close);
            request.values().forEach(Tensor::close);
            long[] after = countsOverJmx();
            Arrays.setAll(counts, i -> after[i] - counts[i]);
            assertArrayEquals(new long[] {5, 2, 5, 2}, counts);
            assertTrue(memory.getModelBytes().get(Ranker.PATH.toString()) > 0);
        }
    }

    @Test
    void closingDuringARunIsSafe() throws Exception {
        Arrays.fill(values, 7);
        ExecutorService pool = Executors.newSingleThreadExecutor();
        for (int round = 0; round < 40; round++) {
            Model model = Model.load(Ranker.PATH);
            Tensor input = Tensor.of(values, values.length);
            CountDownLatch running = new CountDownLatch(1);
            Future<?> runs = pool.submit(() -> assertThrows(IllegalStateException.class, () -> {
                while (true) {
                    running.countDown();
                    try (Tensor output = Ranker.echo(model, input)) {
                        assertArrayEquals(values, output.toFloats());
                    }
                }
            }));
            running.await();
            Thread.sleep(round % 5);
            (round % 2 == 0 ? input : model).close();
            runs.get();
            input.close();
            model.close();
        }
        pool.shutdown();
    }

    private static long[] countsOverJmx() throws JMException {
        String[] names = {"TensorsCreated", "TensorsReturned", "TensorsClosed", "TensorsNeverClosed"};
        long[] counts = new long[names.length];
        for (int i = 0; i < names.length; i++) {
            counts[i] = (Long) ManagementFactory.getPlatformMBeanServer()
                    .getAttribute(new ObjectName("dev.plateau:type=Memory"), names[i]);
        }
        return counts;
    }
}
