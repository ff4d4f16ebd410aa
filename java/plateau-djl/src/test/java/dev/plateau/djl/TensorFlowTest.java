package dev.plateau.djl;

import static dev.plateau.djl.TensorFlowCases.describe;
import static org.junit.jupiter.api.Assertions.assertAll;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import ai.djl.Model;
import ai.djl.engine.Engine;
import ai.djl.engine.EngineProvider;
import ai.djl.inference.Predictor;
import ai.djl.modality.cv.util.NDImageUtils;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.Blocks;
import ai.djl.repository.zoo.ZooModel;
import ai.djl.training.GradientCollector;
import ai.djl.translate.NoBatchifyTranslator;
import ai.djl.translate.TranslateException;
import ai.djl.translate.TranslatorContext;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the conventions of DJL's TensorFlow engine are, and where they apply. */
final class TensorFlowTest {
    private static final String WHOLE = "int32 () 3";
    private static final String EXACT = "float32 () 3.5";

    private final NDManager caller = NDManager.newBaseManager();
    private ZooModel<NDList, NDList> ranker;

    @BeforeEach
    void load() throws Exception {
        ranker = SavedModelTest.ranker().build().loadModel();
    }

    @AfterEach
    void close() {
        ranker.close();
        caller.close();
    }

    @Test
    void theEngineNamedTensorFlowGivesTheRecordedAnswers() throws Exception {
        try (NDManager manager = NDManager.newBaseManager("TensorFlow")) {
            checkRecordedAnswers(manager);
        }
    }

    @Test
    void theManagerOfASavedModelGivesThem() throws Exception {
        checkRecordedAnswers(ranker.getNDManager());
    }

    @Test
    void theTranslatorOfASavedModelGivesThem() throws Exception {
        translate(ranker, context -> {
            checkRecordedAnswers(context.getNDManager());
            return "";
        });
    }

    @Test
    void plateauStaysTheDefaultWithItsOwnConventions() {
        assertEquals("Plateau", Engine.getInstance().getEngineName());
        assertEquals(EXACT, halfOfSeven(caller));
        NDArray image = caller.full(new Shape(2, 4, 3), 51, DataType.UINT8);
        NDArray tensor = NDImageUtils.normalize(
                NDImageUtils.toTensor(image), new float[] {0, 0.1f, 0.2f}, new float[] {1, 2, 4});
        assertEquals(new Shape(3, 2, 4), tensor.getShape());
        agree("float32 (3) 0.2 0.05 0.0", describe(tensor.get(":, 1, 2")), "channels first");
    }

    @Test
    void aSavedModelLoadsUnderTheNameTensorFlow() throws Exception {
        try (ZooModel<NDList, NDList> model = loadAsTensorFlow();
                Predictor<NDList, NDList> predictor = model.newPredictor()) {
            assertSame(Engine.getEngine("TensorFlow"), model.getNDManager().getEngine());
            SavedModelTest.check(predictor.predict(SavedModelTest.request(caller)));
        }
    }

    @Test
    void aModelsManagersFollowItsBlock() throws Exception {
        try (Model model = Model.newInstance("ranker")) {
            NDManager early = model.getNDManager().newSubManager();
            assertEquals(EXACT, halfOfSeven(early));
            model.load(ranker.getModelPath());
            assertEquals(WHOLE, halfOfSeven(early));
            model.setBlock(Blocks.identityBlock());
            assertEquals(EXACT, halfOfSeven(early));
        }
        try (Model model = Model.newInstance("identity", "TensorFlow")) {
            model.setBlock(Blocks.identityBlock());
            assertEquals(WHOLE, translate(model, context -> halfOfSeven(context.getNDManager())));
        }
    }

    @Test
    void aTranslatorHasThemOnEveryManagerUntilItEnds() throws Exception {
        NDArray seven = caller.create(7);
        assertEquals(WHOLE, translate(ranker, context -> describe(seven.div(2))));
        assertEquals(WHOLE, translate(ranker, context -> {
            try (NDManager own = NDManager.newBaseManager()) {
                return halfOfSeven(own);
            }
        }));
        assertThrows(TranslateException.class, () -> translate(ranker, context -> describe(seven.div(0))));
        assertEquals(EXACT, describe(seven.div(2)));
    }

    @Test
    void aPredictionInsideATranslatorHasThoseOfItsOwnModel() throws Exception {
        try (Model inner = Model.newInstance("identity")) {
            inner.setBlock(Blocks.identityBlock());
            assertEquals(
                    EXACT + ", " + WHOLE,
                    translate(
                            ranker,
                            outer -> translate(inner, context -> halfOfSeven(context.getNDManager())) + ", "
                                    + halfOfSeven(caller)));
        }
    }

    @Test
    void outputsOnTheCallersManagerFollowTheEngineThatWasNamed() throws Exception {
        assertEquals(EXACT, describe(sevenFromOutputOf(ranker).div(2)));
        try (ZooModel<NDList, NDList> model = loadAsTensorFlow()) {
            NDArray seven = sevenFromOutputOf(model);
            assertEquals(WHOLE, describe(seven.div(2)));
            assertEquals(EXACT, describe(caller.from(seven).div(2)));
        }
    }

    @Test
    void theReceiverDecidesWhereTwoConventionsMeet() {
        NDManager manager = ranker.getNDManager();
        assertEquals(WHOLE, describe(manager.create(7).div(caller.create(2))));
        assertEquals(EXACT, describe(caller.create(7).div(manager.create(2))));
        NDArray seven = caller.create(7);
        try (NDManager borrower = manager.newSubManager()) {
            seven.tempAttach(borrower);
            assertEquals(WHOLE, describe(seven.div(2)));
        }
        assertEquals(EXACT, describe(seven.div(2)));
    }

    @Test
    void aDetachedImageStaysChannelsLast() {
        try (NDArray image = ranker.getNDManager().ones(new Shape(2, 1, 3))) {
            image.detach();
            assertEquals("float32 (2, 1, 3) 2.0 2.0 2.0 2.0 2.0 2.0", describe(NDImageUtils.normalize(image, 0, 0.5f)));
        }
    }

    @Test
    void callsThatDjlsEngineRefusesStillHaveAnAnswer() {
        NDManager manager = ranker.getNDManager();
        NDArray mask = manager.create(new boolean[] {true, false, true});
        assertEquals("int64 (3) 255 0 255", describe(mask.mul(255)));
        assertEquals("int64 () 2", describe(mask.countNonzero(0)));
        assertEquals("int32 (3) 2 1 0", describe(manager.arange(3).get("::-1")));
        assertEquals("float32 () 3.5", describe(manager.create(7).div(manager.create(2f))));
        NDArray bytes = manager.create(new int[] {200, 0, 7}).toType(DataType.UINT8, false);
        assertEquals("uint8 (3) 0 7 200", describe(bytes.sort()));
        assertEquals("uint8 (3) 2 0 1", describe(bytes.mod(3)));
        NDArray x = manager.create(new float[] {2, 4});
        x.setRequiresGradient(true);
        try (GradientCollector collector = manager.getEngine().newGradientCollector()) {
            collector.backward(x.square().div(4).mean());
        }
        assertEquals("float32 (2) 0.5 1.0", describe(x.getGradient()));
    }

    @Test
    void aSavedModelWarnsOnceOfImagesResizedAsInPyTorch() throws Exception {
        assertFalse(warnsAfterResizeOn(ranker.getNDManager()));
        assertTrue(warnsAfterResizeOn(caller));
        assertFalse(warnsAfterResizeOn(caller));
    }

    @Test
    void underTheNameTensorFlowSuchImagesAreRefused() throws Exception {
        try (ZooModel<NDList, NDList> model = loadAsTensorFlow();
                Predictor<NDList, NDList> predictor = model.newPredictor();
                NDManager manager = NDManager.newBaseManager("TensorFlow")) {
            NDImageUtils.resize(manager.ones(new Shape(4, 4, 3)), 2);
            SavedModelTest.check(predictor.predict(SavedModelTest.request(manager)));
            NDImageUtils.resize(caller.ones(new Shape(4, 4, 3)), 2);
            SavedModelTest.check(predictor.predict(SavedModelTest.request(caller)));
            NDList request = SavedModelTest.request(caller);
            try (NDManager sub = caller.newSubManager()) {
                NDArray pixel =
                        NDImageUtils.resize(sub.ones(new Shape(4, 4, 1)), 1).flatten();
                pixel.setName("price");
                request.remove("price");
                request.add(sub.ret(pixel));
            }
            String message = assertThrows(TranslateException.class, () -> predictor.predict(request))
                    .getMessage();
            assertTrue(message.contains("set ai.djl.default_engine=TensorFlow"), message);
        }
    }

    @Test
    void aPropertyMakesTensorFlowTheDefault() {
        System.setProperty("ai.djl.default_engine", "TensorFlow");
        try (NDManager manager = NDManager.newBaseManager()) {
            assertEquals(WHOLE, halfOfSeven(manager));
        } finally {
            System.clearProperty("ai.djl.default_engine");
        }
    }

    @Test
    void theNameIsLeftToDjlsOwnEngineIfThatIsPresent(@TempDir Path folder) throws Exception {
        assertEquals("TensorFlow", new TensorFlowEngineProvider().getEngineName());
        Files.createFile(Files.createDirectories(folder.resolve("ai/djl/tensorflow/engine"))
                .resolve("TfEngineProvider.class"));
        ClassLoader usual = Thread.currentThread().getContextClassLoader();
        try (URLClassLoader loader =
                new URLClassLoader(new URL[] {folder.toUri().toURL()}, usual)) {
            Thread.currentThread().setContextClassLoader(loader);
            EngineProvider provider = new TensorFlowEngineProvider();
            assertEquals("Plateau", provider.getEngineName());
            assertSame(Engine.getEngine("Plateau"), provider.getEngine());
        } finally {
            Thread.currentThread().setContextClassLoader(usual);
        }
    }

    private static ZooModel<NDList, NDList> loadAsTensorFlow() throws Exception {
        return SavedModelTest.ranker().optEngine("TensorFlow").build().loadModel();
    }

    /** The chance of a click is a little over 0.7. */
    private NDArray sevenFromOutputOf(ZooModel<NDList, NDList> model) throws TranslateException {
        try (Predictor<NDList, NDList> predictor = model.newPredictor()) {
            NDArray click = predictor.predict(SavedModelTest.request(caller)).head();
            assertSame(caller, click.getManager());
            return click.mul(10).split(1).head().get(0).toType(DataType.INT32, false);
        }
    }

    private boolean warnsAfterResizeOn(NDManager manager) throws TranslateException {
        NDImageUtils.resize(manager.ones(new Shape(4, 4, 3)), 2);
        PrintStream console = System.err;
        ByteArrayOutputStream log = new ByteArrayOutputStream();
        System.setErr(new PrintStream(log, true));
        try (Predictor<NDList, NDList> predictor = ranker.newPredictor()) {
            predictor.predict(SavedModelTest.request(manager));
        } finally {
            System.setErr(console);
        }
        return log.toString().contains("resized an image as PyTorch does");
    }

    private static String halfOfSeven(NDManager manager) {
        return describe(manager.create(7).div(2));
    }

    /** {@code java/check-long-djl BUILD tensorflow} records the file again. */
    private static void checkRecordedAnswers(NDManager manager) throws Exception {
        Map<String, Function<NDManager, Object>> cases = TensorFlowCases.all();
        List<String> lines = Files.readAllLines(Paths.get(
                TensorFlowTest.class.getResource("/tensorflow-answers.txt").toURI()));
        assertFalse(lines.isEmpty());
        assertAll(lines.stream().map(line -> line.split(" = ")).map(parts -> () -> {
            String answer;
            try {
                answer = describe(cases.get(parts[0]).apply(manager));
            } catch (RuntimeException e) {
                answer = e.toString();
            }
            agree(parts[1], answer, parts[0]);
        }));
    }

    /** Floats may differ by 1e-5 of 1 plus their size, and all other words must be equal. */
    private static void agree(String expected, String actual, String name) {
        String[] wanted = expected.split(" ");
        String[] got = actual.split(" ");
        boolean agrees = wanted.length == got.length;
        for (int i = 0; agrees && i < got.length; i++) {
            if (wanted[i].contains(".") && got[i].matches("-?\\d+\\.\\d+(E-?\\d+)?")) {
                double value = Double.parseDouble(wanted[i]);
                agrees = Math.abs(Double.parseDouble(got[i]) - value) <= 1e-5 * (1 + Math.abs(value));
            } else {
                agrees = wanted[i].equals(got[i]);
            }
        }
        assertTrue(agrees, name + ": expected " + expected + ", got " + actual);
    }

    /** Runs a step inside a translator. It gives the model no inputs, and DJL then passes the model by. */
    private static String translate(Model model, Step step) throws TranslateException {
        try (Predictor<Step, String> predictor = model.newPredictor(new NoBatchifyTranslator<Step, String>() {
            @Override
            public NDList processInput(TranslatorContext context, Step input) throws Exception {
                context.setAttachment("answer", input.run(context));
                return new NDList();
            }

            @Override
            public String processOutput(TranslatorContext context, NDList outputs) {
                return (String) context.getAttachment("answer");
            }
        })) {
            return predictor.predict(step);
        }
    }

    private interface Step {
        String run(TranslatorContext context) throws Exception;
    }
}
