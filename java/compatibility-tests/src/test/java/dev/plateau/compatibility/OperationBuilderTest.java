package dev.plateau.compatibility;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.tensorflow.DataType;
import org.tensorflow.ExecutionEnvironment;
import org.tensorflow.Graph;
import org.tensorflow.Operation;
import org.tensorflow.OperationBuilder;
import org.tensorflow.Output;
import org.tensorflow.Session;
import org.tensorflow.Shape;
import org.tensorflow.Tensor;
import org.tensorflow.TensorFlow;
import org.tensorflow.Tensors;
import org.tensorflow.framework.AttrValue;
import org.tensorflow.framework.GraphDef;
import org.tensorflow.framework.NodeDef;
import org.tensorflow.framework.OpList;

class OperationBuilderTest {
    private final Graph graph = new Graph();
    private final Session session = new Session(graph);
    private int names;

    @AfterEach
    void close() {
        session.close();
        graph.close();
    }

    @Test
    void aSessionRunsWhatIsAddedLater() {
        Output<?> x = op("Placeholder")
                .setAttr("dtype", DataType.FLOAT)
                .setAttr("shape", Shape.make(-1, 2))
                .build()
                .output(0);
        Output<?> product = op("MatMul")
                .addInput(x)
                .addInput(constant(new float[][] {{3, 4}}))
                .setAttr("transpose_b", true)
                .build()
                .output(0);
        assertEquals("[?, 1] FLOAT", product.shape() + " " + product.dataType());
        assertArrayEquals(new float[] {11}, run(product, x).copyTo(new float[1][1])[0]);

        Operation joined = op("ConcatV2")
                .addInputList(new Output<?>[] {x, product})
                .addInput(constant(1))
                .build();
        assertEquals(2, joined.inputListLength("values"));
        assertArrayEquals(new float[] {1, 2, 11}, run(joined.output(0), x).copyTo(new float[1][3])[0]);
    }

    @Test
    void aControlInputRunsFirst() {
        Output<?> variable = op("VariableV2")
                .setAttr("dtype", DataType.INT32)
                .setAttr("shape", Shape.scalar())
                .build()
                .output(0);
        Operation assign = op("Assign").addInput(variable).addInput(constant(7)).build();
        Operation read = op("Neg").addInput(variable).addControlInput(assign).build();
        assertEquals(-7, session.runner().fetch(read.output(0)).run().get(0).intValue());
    }

    /** Names that start with an underscore are hints, which any op takes. */
    @Test
    void eachKindOfAttributeReachesTheGraphDef() throws IOException {
        try (Tensor<?> tensor = Tensors.create(new long[] {5, 6})) {
            op("NoOp")
                    .setDevice("/device:CPU:0")
                    .setAttr("_text", "word")
                    .setAttr("_bytes", new byte[] {0, -1})
                    .setAttr("_texts", new String[] {"a", ""})
                    .setAttr("_int", Long.MIN_VALUE)
                    .setAttr("_ints", new long[] {1, -2})
                    .setAttr("_none", new long[0])
                    .setAttr("_float", -0.5f)
                    .setAttr("_floats", new float[] {1.5f, -2})
                    .setAttr("_flags", new boolean[] {true, false})
                    .setAttr("_types", new DataType[] {DataType.STRING, DataType.INT64})
                    .setAttr("_shapes", new Shape[] {Shape.unknown(), Shape.scalar(), Shape.make(-1, 3)})
                    .setAttr("_tensors", new Tensor<?>[] {tensor, tensor})
                    .build();
        }
        NodeDef node = GraphDef.parseFrom(graph.toGraphDef()).getNode(0);
        assertEquals("/device:CPU:0", node.getDevice());
        assertEquals("word", node.getAttrOrThrow("_text").getS().toStringUtf8());
        assertArrayEquals(
                new byte[] {0, -1}, node.getAttrOrThrow("_bytes").getS().toByteArray());
        assertEquals(2, list(node, "_texts").getSCount());
        assertEquals(Long.MIN_VALUE, node.getAttrOrThrow("_int").getI());
        assertEquals(Arrays.asList(1L, -2L), list(node, "_ints").getIList());
        assertEquals(AttrValue.ValueCase.LIST, node.getAttrOrThrow("_none").getValueCase());
        assertEquals(-0.5f, node.getAttrOrThrow("_float").getF());
        assertEquals(Arrays.asList(1.5f, -2f), list(node, "_floats").getFList());
        assertEquals(Arrays.asList(true, false), list(node, "_flags").getBList());
        assertEquals("[DT_STRING, DT_INT64]", list(node, "_types").getTypeList().toString());
        assertEquals(
                Arrays.asList(-1, 0, 2),
                list(node, "_shapes").getShapeList().stream()
                        .map(shape -> shape.getUnknownRank() ? -1 : shape.getDimCount())
                        .collect(Collectors.toList()));
        assertEquals(
                2,
                list(node, "_tensors").getTensor(1).getTensorShape().getDim(0).getSize());
    }

    @Test
    void listsItsOps() throws IOException {
        assertTrue(OpList.parseFrom(TensorFlow.registeredOpList()).getOpList().stream()
                .anyMatch(op -> op.getName().equals("MatMul") && op.getInputArgCount() == 2));
    }

    @Test
    @Tag("plateau-only")
    void acceptsALibraryWhoseOpsAreBuiltIn() throws IOException {
        assertTrue(OpList.parseFrom(TensorFlow.loadLibrary("ops/_normalize_ops.so")).getOpList().stream()
                .anyMatch(op -> op.getName().equals("CaseFoldUTF8")));
    }

    @TestFactory
    List<DynamicTest> refusals() {
        Output<?> one = constant(1f);
        OperationBuilder built = op("NoOp");
        String taken = built.build().name();
        Graph closed = new Graph();
        OperationBuilder orphan = closed.opBuilder("NoOp", "orphan");
        closed.close();
        return new Refusals()
                .argument("an unknown op", () -> op("Absent").build())
                .argument("a name that is taken", () -> graph.opBuilder("NoOp", taken)
                        .build())
                .argument("a missing input", () -> op("Add").addInput(one).build())
                .argument("a missing attribute", () -> op("Cast").addInput(one).build())
                .argument(
                        "an unknown attribute",
                        () -> op("NoOp").setAttr("absent", 1).build())
                .argument(
                        "an attribute of another kind",
                        () -> op("Cast").addInput(one).setAttr("DstT", 1).build())
                .argument(
                        "dtypes that disagree",
                        () -> op("Add").addInput(one).addInput(constant(1)).build())
                .argument(
                        "an output that is not there",
                        () -> op("Neg").addInput(one.op().output(1)).build())
                .state("a second build", built::build)
                .state("an attribute after the build", () -> built.setAttr("_late", 1))
                .state("a closed graph", () -> closed.opBuilder("NoOp", "late"))
                .state("a graph that was closed meanwhile", orphan::build)
                .add("a library", UnsatisfiedLinkError.class, () -> TensorFlow.loadLibrary("absent.so"))
                .tests();
    }

    private OperationBuilder op(String type) {
        ExecutionEnvironment environment = graph;
        return environment.opBuilder(type, type + names++);
    }

    private Output<?> constant(Object value) {
        try (Tensor<?> tensor = Tensor.create(value)) {
            return op("Const")
                    .setAttr("dtype", tensor.dataType())
                    .setAttr("value", tensor)
                    .build()
                    .output(0);
        }
    }

    private Tensor<?> run(Output<?> fetch, Output<?> feed) {
        try (Tensor<?> row = Tensors.create(new float[][] {{1, 2}})) {
            return session.runner().feed(feed, row).fetch(fetch).run().get(0);
        }
    }

    private static AttrValue.ListValue list(NodeDef node, String name) {
        return node.getAttrOrThrow(name).getList();
    }
}
