package dev.plateau.tensorflow2.everyline;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.plateau.MemoryMXBean;
import dev.plateau.Plateau;
import org.junit.jupiter.api.Test;
import org.tensorflow.EagerSession;
import org.tensorflow.Graph;
import org.tensorflow.Operand;
import org.tensorflow.SavedModelBundle;
import org.tensorflow.Session;
import org.tensorflow.TensorFlow;
import org.tensorflow.exceptions.TFInvalidArgumentException;
import org.tensorflow.exceptions.TFResourceExhaustedException;
import org.tensorflow.exceptions.TFUnimplementedException;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.op.Ops;
import org.tensorflow.op.RawCustomGradient;
import org.tensorflow.types.TFloat32;
import org.tensorflow.types.TString;

class ApiTest {
    private final MemoryMXBean bean = Plateau.memory();

    @Test
    void runsAModel() {
        assertTrue(TensorFlow.version().contains("plateau"));
        try (SavedModelBundle model = Ranker.load()) {
            assertThrows(TFInvalidArgumentException.class, Ranker.request(model)::run);
            assertEquals(Ranker.CLICK, Ranker.click(model), 1e-5);
            assertEquals(1, bean.getFailedRuns().get(Ranker.PATH));
            assertTrue(bean.getKeysLookedUp().get(Ranker.PATH).containsValue(1L));
        }
        assertFalse(bean.getKeysLookedUp().containsKey(Ranker.PATH));
    }

    @Test
    void computesEagerlyAndInAGraph() {
        try (EagerSession eager = EagerSession.create()) {
            assertEquals(11, dotProduct(Ops.create(eager)).asTensor().getFloat(0, 0));
        }
        try (Graph graph = new Graph();
                Session session = new Session(graph);
                TFloat32 result = (TFloat32) session.runner()
                        .fetch(dotProduct(Ops.create(graph)))
                        .run()
                        .get(0)) {
            assertEquals(11, result.getFloat(0, 0));
        }
    }

    private static Operand<TFloat32> dotProduct(Ops tf) {
        return tf.linalg.matMul(tf.constant(new float[][] {{1, 2}}), tf.constant(new float[][] {{3}, {4}}));
    }

    @Test
    void copiesStringsOfEachForm() {
        String[] texts = {"", "short №", "a text that is too long to lie inside its element"};
        try (TString first = TString.vectorOf(texts);
                TString second = TString.vectorOf(texts[2], texts[0], texts[1])) {
            first.asBytes().copyTo(second.asBytes());
            for (int i = 0; i < texts.length; i++) {
                assertEquals(texts[i], second.getObject(i));
            }
        }
    }

    @Test
    void sharesTheLedgerTheLimitAndTheCounts() {
        try (SavedModelBundle model = Ranker.load()) {
            assertTrue(bean.getModelBytes().get(Ranker.PATH) > 0);
            long created = bean.getTensorsCreated();
            long returned = bean.getTensorsReturned();
            long neverClosed = bean.getTensorsNeverClosed();
            Ranker.click(model);
            assertEquals(5, bean.getTensorsCreated() - created);
            assertEquals(1, bean.getTensorsReturned() - returned);
            assertEquals(5, bean.getTensorsNeverClosed() - neverClosed);

            Plateau.setMemoryLimit(16 << 20);
            try (TFloat32 large = TFloat32.tensorOf(Shape.of(8 << 20))) {
                assertThrows(
                        TFResourceExhaustedException.class,
                        Ranker.request(model).feed(Ranker.PRICE, large)::run);
            } finally {
                Plateau.setMemoryLimit(0);
            }
        }
    }

    @Test
    void saysThatGradientsAreLeftOut() {
        RawCustomGradient gradient = (tf, operation, gradients) -> null;
        assertThrows(TFUnimplementedException.class, () -> TensorFlow.registerCustomGradient("Relu", gradient));
    }
}
