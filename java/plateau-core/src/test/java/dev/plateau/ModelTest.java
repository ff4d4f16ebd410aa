package dev.plateau;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;

class ModelTest {
    private final Model model = Model.load(Ranker.PATH);

    @AfterEach
    void close() {
        model.close();
    }

    @Test
    void describesAndCallsSignatures() {
        Signature signature = model.signatures().get("serving_default");
        assertEquals(
                "[category, item_id, price, query_match, rating]",
                signature.inputs().keySet().toString());
        assertEquals(
                "StatefulPartitionedCall:1 FLOAT32[-1]",
                signature.outputs().get("purchase").toString());
        assertFalse(signature.problem().isPresent());
        assertEquals(signature, model.signature(""));
        assertFalse(signature.inputs().get("price").hasDefault());
        assertTrue(signature.outputs().get("purchase").hasRows());
        Ranker.check(model);
    }

    @Test
    void aCallableRunsUntilItOrItsSessionIsClosed() {
        Call call = new Call(model.session().graph()).fetch("StatefulPartitionedCall");
        Ranker.request().keySet().forEach(key -> call.feed("serving_default_" + key + ":0"));
        Tensor[] feeds = Ranker.request().values().toArray(new Tensor[0]);
        try (SessionCallable kept = model.session().callable(call)) {
            SessionCallable closed = model.session().callable(call);
            closed.close();
            assertThrows(IllegalStateException.class, () -> closed.run(feeds));
            assertEquals(Ranker.CLICK, kept.run(feeds).get(0).toFloats()[0], 1e-5);
            fails(PlateauException.Code.INVALID_ARGUMENT, "5 feeds", () -> kept.run(feeds[0]));
            model.close();
            assertThrows(IllegalStateException.class, () -> kept.run(feeds));
        }
    }

    @Test
    void failuresHaveCodesAndLeaveTheModelUsable() {
        fails(PlateauException.Code.NOT_FOUND, "serving_default", () -> model.call("absent", Ranker.request()));
        fails(
                PlateauException.Code.NOT_FOUND,
                "\u00e9\ud83d\ude00",
                () -> Model.load("/\u00e9\ud83d\ude00", new SessionOptions()));
        fails(
                PlateauException.Code.INVALID_ARGUMENT,
                "no input 'cost'",
                () -> model.call(with("cost", Tensor.of(new int[1]))));
        fails(PlateauException.Code.INVALID_ARGUMENT, "'price' is missing", () -> model.call(with("price", null)));
        fails(
                PlateauException.Code.INVALID_ARGUMENT,
                "int32",
                () -> model.call(with("price", Tensor.of(new int[1], 1))));
        Tensor damaged = Tensor.of(DType.STRING, ByteBuffer.wrap(new byte[] {0, 0, 0, 0, 0, 0, 0, 0, 5, 'a'}), 1);
        fails(PlateauException.Code.INVALID_ARGUMENT, "offset 0", () -> model.call(with("category", damaged)));
        assertThrows(IllegalArgumentException.class, damaged::toStrings);
        assertThrows(IllegalArgumentException.class, () -> Tensor.of(new int[0], 1L << 32, 1L << 32));
        assertThrows(IllegalArgumentException.class, () -> Tensor.of(new int[1], -1, -1));
        Ranker.check(model);
    }

    @Test
    void aReadRootAllowsReadingAndNotWriting(@TempDir Path folder) throws IOException {
        Path graph = Files.createDirectory(folder.resolve("model")).resolve("files.pbtxt");
        String text = "node { name: 'path' op: 'Placeholder' attr { key: 'dtype' value { type: DT_STRING } } }"
                + "node { name: 'read' op: 'ReadFile' input: 'path' }"
                + "node { name: 'write' op: 'WriteFile' input: 'path' input: 'path' }";
        Files.write(graph, text.getBytes(StandardCharsets.UTF_8));
        Path data = Files.write(folder.resolve("data"), new byte[] {'a'});
        Tensor path = Tensor.of(new String[] {data.toString()});
        try (Model confined = Model.load(graph);
                Model reader = Model.load(graph, new SessionOptions().allowReading(folder))) {
            fails(PlateauException.Code.PERMISSION_DENIED, "data", () -> read(confined, path));
            assertEquals("a", read(reader, path));
            Call write = new Call(reader.session().graph()).feed("path").target("write");
            try (SessionCallable callable = reader.session().callable(write)) {
                fails(PlateauException.Code.PERMISSION_DENIED, "data", () -> callable.run(path));
            }
        }
    }

    private static String read(Model model, Tensor path) {
        Call call = new Call(model.session().graph()).feed("path").fetch("read");
        try (SessionCallable callable = model.session().callable(call)) {
            return callable.run(path).get(0).toStrings()[0];
        }
    }

    @Test
    void anotherThreadCanCancelARun(@TempDir Path folder) throws Exception {
        String bool = " attr { key: 'T' value { type: DT_BOOL } } }";
        String text = "node { name: 'go' op: 'Placeholder' attr { key: 'dtype' value { type: DT_BOOL } } }"
                + "node { name: 'in' op: 'Enter' input: 'go' attr { key: 'frame_name' value { s: 'f' } }" + bool
                + "node { name: 'm' op: 'Merge' input: ['in', 'next'] attr { key: 'N' value { i: 2 } }" + bool
                + "node { name: 's' op: 'Switch' input: ['m', 'm']" + bool
                + "node { name: 'next' op: 'NextIteration' input: 's:1'" + bool
                + "node { name: 'out' op: 'Exit' input: 's'" + bool;
        Path graph = Files.write(folder.resolve("loop.pbtxt"), text.getBytes(StandardCharsets.UTF_8));
        try (Model loop = Model.load(graph)) {
            Call call = new Call(loop.session().graph()).feed("go").fetch("out");
            Cancellation cancellation = new Cancellation();
            RunOptions options = RunOptions.DEFAULT.cancelledBy(cancellation);
            List<Tensor> never = Arrays.asList(Tensor.ofNested(DType.BOOL, false));
            assertEquals(1, loop.session().run(call, never, options).size());

            ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
            timer.schedule(cancellation::cancel, 50, TimeUnit.MILLISECONDS);
            timer.shutdown();
            List<Tensor> always = Arrays.asList(Tensor.ofNested(DType.BOOL, true));
            fails(PlateauException.Code.CANCELLED, "cancelled", () -> loop.session()
                    .run(call, always, options));
            fails(PlateauException.Code.CANCELLED, "cancelled", () -> model.call("", Ranker.request(), options));
            assertEquals(1, loop.session().run(call, never, RunOptions.DEFAULT).size());
        }
    }

    @Test
    void aModelKeepsToItsLimit() {
        try (Model small = Model.load(Ranker.PATH, new SessionOptions().memoryLimit(3 << 20));
                Tensor large = Tensor.of(new float[Ranker.LARGE], Ranker.LARGE)) {
            fails(PlateauException.Code.RESOURCE_EXHAUSTED, "limit", () -> Ranker.echo(small, large));
            Ranker.check(small);
            Ledger.Account account =
                    Plateau.ledger().models().get(Plateau.ledger().models().size() - 1);
            assertEquals(3 << 20, account.limit());
            assertTrue(account.uses().get("weights") > 0 && account.peakBytes() <= account.limit());
        }
    }

    private static Map<String, Tensor> with(String key, Tensor value) {
        Map<String, Tensor> request = Ranker.request();
        request.put(key, value);
        return request;
    }

    private static void fails(PlateauException.Code code, String words, Executable call) {
        PlateauException e = assertThrows(PlateauException.class, call);
        assertEquals(code, e.code(), e.getMessage());
        assertTrue(e.getMessage().contains(words), e.getMessage());
    }
}
