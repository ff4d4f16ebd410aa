package dev.plateau.djl;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import ai.djl.MalformedModelException;
import ai.djl.Model;
import ai.djl.inference.Predictor;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.Shape;
import ai.djl.repository.zoo.Criteria;
import ai.djl.repository.zoo.ZooModel;
import ai.djl.translate.TranslateException;
import dev.plateau.Plateau;
import java.io.FileNotFoundException;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.Base64;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

final class SavedModelTest {
    private static final Path RANKER = Paths.get(System.getProperty("plateau.root"), "examples/ranker/model");

    /** TensorFlow's answers for the first candidate, from tensorflow_answers.csv. */
    private static final float CLICK = 0.7624459f;

    private static final float PURCHASE = 0.38306144f;

    @Test
    void inputsGoBySortedKeyOrByName() throws Exception {
        try (ZooModel<NDList, NDList> model = ranker().build().loadModel();
                Predictor<NDList, NDList> predictor = model.newPredictor()) {
            List<String> keys = Arrays.asList("category", "item_id", "price", "query_match", "rating");
            assertEquals(keys, model.describeInput().keys());
            assertEquals(new Shape(-1), model.describeInput().get("price"));
            assertEquals(
                    Arrays.asList("click", "purchase"), model.describeOutput().keys());

            NDList request = request(model.getNDManager());
            check(predictor.predict(request));
            for (int i = 0; i < keys.size(); i++) {
                request.get(i).setName(keys.get(i));
            }
            Collections.reverse(request);
            check(predictor.predict(request));
            request.head().setName("stars");
            assertTrue(assertThrows(TranslateException.class, () -> predictor.predict(request))
                    .getMessage()
                    .contains("no input 'stars'"));
        }
    }

    @Test
    void threadsShareOnePredictor() throws Exception {
        ExecutorService pool = Executors.newFixedThreadPool(4);
        try (ZooModel<NDList, NDList> model = ranker().build().loadModel();
                Predictor<NDList, NDList> predictor = model.newPredictor()) {
            Callable<Void> job = () -> {
                try (NDManager manager = NDManager.newBaseManager()) {
                    check(predictor.predict(request(manager)));
                    return null;
                }
            };
            for (Future<Void> result : pool.invokeAll(Collections.nCopies(400, job))) {
                result.get();
            }
        } finally {
            pool.shutdown();
        }
    }

    @Test
    void takesTheOptionsOfTheTensorFlowEngine() throws Exception {
        String oneThread = Base64.getEncoder().encodeToString(new byte[] {0x10, 1});
        try (ZooModel<NDList, NDList> model = ranker().optOption("Tags", "serve")
                        .optOption("ConfigProto", oneThread)
                        .optOption("SignatureDefKey", "serving_default")
                        .build()
                        .loadModel();
                Predictor<NDList, NDList> predictor = model.newPredictor()) {
            check(predictor.predict(request(model.getNDManager())));
        }
        assertThrows(
                MalformedModelException.class,
                ranker().optOption("Tags", "serve,gpu").build()::loadModel);
        assertThrows(
                MalformedModelException.class,
                ranker().optOption("RunOptions", "?").build()::loadModel);
    }

    @Test
    void aSignatureThatTheUserNamesMustExist() {
        int before = Plateau.ledger().models().size();
        String message = assertThrows(
                        MalformedModelException.class,
                        ranker().optOption("SignatureDefKey", "score").build()::loadModel)
                .getMessage();
        assertTrue(message.contains("no signature 'score'; it has [serving_default]"), message);
        assertEquals(before, Plateau.ledger().models().size());
    }

    @Test
    void closingFreesTheModel(@TempDir Path empty) throws Exception {
        int before = Plateau.ledger().models().size();
        try (Model model = Model.newInstance("ranker")) {
            assertThrows(FileNotFoundException.class, () -> model.load(empty));
            model.load(RANKER);
            model.load(RANKER);
            assertEquals(before + 1, Plateau.ledger().models().size());
            assertThrows(UnsupportedOperationException.class, () -> model.save(empty, "copy"));
        }
        assertEquals(before, Plateau.ledger().models().size());
    }

    static Criteria.Builder<NDList, NDList> ranker() {
        return Criteria.builder()
                .setTypes(NDList.class, NDList.class)
                .optModelPath(RANKER)
                .optEngine("Plateau");
    }

    static NDList request(NDManager manager) {
        return new NDList(
                manager.create(new String[] {"kitchen"}),
                manager.create(new long[] {4}),
                manager.create(new float[] {24.99f}),
                manager.create(new float[] {0.93f}),
                manager.create(new float[] {4.7f}));
    }

    static void check(NDList outputs) {
        assertEquals("click", outputs.head().getName());
        assertEquals(CLICK, outputs.get(0).toFloatArray()[0], 1e-5);
        assertEquals(PURCHASE, outputs.get("purchase").toFloatArray()[0], 1e-5);
    }
}
