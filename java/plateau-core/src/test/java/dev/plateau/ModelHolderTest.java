package dev.plateau;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

class ModelHolderTest {
    @Test
    void noCallFailsWhileModelsAreSwapped() throws Exception {
        List<Model> models = new ArrayList<>();
        AtomicBoolean isSwapping = new AtomicBoolean(true);
        ExecutorService threads = Executors.newCachedThreadPool();
        try (ModelHolder holder = new ModelHolder(Model.load(Ranker.PATH))) {
            List<Future<?>> callers = new ArrayList<>();
            for (int i = 0; i < 3; i++) {
                callers.add(threads.submit(() -> {
                    do {
                        assertEquals(
                                Ranker.CLICK,
                                holder.call(Ranker.request()).get("click").toFloats()[0],
                                1e-5);
                    } while (isSwapping.get());
                }));
            }
            for (int i = 0; i < 20; i++) {
                models.add(Model.load(Ranker.PATH));
                holder.swap(models.get(i));
            }
            isSwapping.set(false);
            for (Future<?> caller : callers) {
                caller.get();
            }
            assertEquals(1, models.stream().filter(model -> !isClosed(model)).count());
        } finally {
            isSwapping.set(false);
            threads.shutdown();
        }
        assertTrue(models.stream().allMatch(ModelHolderTest::isClosed));
    }

    @Test
    void theLastCallOnAReplacedModelClosesIt() {
        Model first = Model.load(Ranker.PATH);
        Model second = Model.load(Ranker.PATH);
        try (ModelHolder holder = new ModelHolder(first)) {
            assertThrows(
                    ArithmeticException.class,
                    () -> holder.use(model -> {
                        holder.swap(second);
                        assertSame(second, holder.use(next -> next));
                        Ranker.check(model);
                        throw new ArithmeticException();
                    }));
            assertTrue(isClosed(first));
            assertFalse(isClosed(second));
        }
    }

    @Test
    void aRefusedSwapChangesNothing() {
        Model held = Model.load(Ranker.PATH);
        Model closed = Model.load(Ranker.PATH);
        closed.close();
        ModelHolder holder = new ModelHolder(held);
        assertThrows(IllegalArgumentException.class, () -> holder.swap(held));
        assertThrows(IllegalArgumentException.class, () -> holder.swap(closed));
        assertSame(held, holder.use(model -> model));
        Ranker.check(held);

        holder.close();
        holder.close();
        assertThrows(IllegalStateException.class, () -> holder.call(Ranker.request()));
        try (Model late = Model.load(Ranker.PATH)) {
            assertThrows(IllegalStateException.class, () -> holder.swap(late));
            Ranker.check(late);
        }
    }

    private static boolean isClosed(Model model) {
        return model.session().handle.isClosed();
    }
}
