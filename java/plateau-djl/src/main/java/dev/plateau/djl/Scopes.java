package dev.plateau.djl;

import dev.plateau.InternalEager;
import dev.plateau.PlateauException;
import java.util.function.Function;

/** Each method of an array runs its ops in one scope, which frees the values in between. */
final class Scopes {
    private Scopes() {}

    /** Records the ops if this thread has an open collector. */
    static <T> T compute(Function<InternalEager, T> body) {
        return onTape(Collector.currentTape(), body);
    }

    static <T> T unrecorded(Function<InternalEager, T> body) {
        return onTape(0, body);
    }

    static <T> T onTape(long tape, Function<InternalEager, T> body) {
        try (InternalEager scope = new InternalEager(tape)) {
            return body.apply(scope);
        } catch (PlateauException e) {
            throw Failures.translate(e);
        }
    }
}
