package dev.plateau.djl;

import ai.djl.ndarray.NDList;
import dev.plateau.InternalEager;
import dev.plateau.InternalEager.Value;
import java.util.function.Function;

/** One step of an optimiser on one parameter. Its arrays are the weight, the gradient and then the optimiser's state. */
final class Update {
    private final NDList arrays;
    private final InternalEager scope;
    private final Value weight;
    private final Value gradient;

    private Update(InternalEager scope, NDList arrays, float rescale, float clip) {
        this.arrays = arrays;
        this.scope = scope;
        weight = ManagedArray.read(scope, arrays.get(0));
        Value given = ManagedArray.read(scope, arrays.get(1));
        Value rescaled = rescale == 1 ? given : given.call("Mul", rescale);
        gradient = clip < 0 ? rescaled : rescaled.call("ClipByValue", -clip, clip);
    }

    /** Stores the weight that {@code rule} gives, and clears its gradient so that it is never applied twice. */
    static void apply(NDList arrays, float rescale, float clip, Function<Update, Value> rule) {
        ManagedArray weight = ManagedArray.own(arrays.get(0));
        Scopes.unrecorded(scope -> {
            weight.write(rule.apply(new Update(scope, arrays, rescale, clip)));
            return null;
        });
        weight.clearGradient();
    }

    Value sgd(float rate, float decay, float momentum) {
        Value step = decayed(decay).call("Mul", rate);
        return weight.call("Sub", momentum == 0 ? step : accumulate(0, momentum, step));
    }

    Value nesterov(float rate, float decay, float momentum) {
        Value step = decayed(decay).call("Mul", rate);
        return weight.call(
                "Sub",
                momentum == 0
                        ? step
                        : accumulate(0, momentum, step).call("Mul", momentum).call("AddV2", step));
    }

    /** The rate has been corrected for bias. {@code shrink} is the decay of AdamW, which bypasses the moments. */
    Value adam(float rate, float decay, float shrink, float beta1, float beta2, float epsilon) {
        Value g = decayed(decay);
        Value mean = average(0, beta1, g);
        Value deviation = average(1, beta2, g.call("Square")).call("Sqrt").call("AddV2", epsilon);
        Value shrunk = shrink == 0 ? weight : weight.call("Sub", weight.call("Mul", shrink));
        return shrunk.call("Sub", mean.call("Mul", rate).call("RealDiv", deviation));
    }

    Value rmsProp(float rate, float decay, float rho, float momentum, float epsilon, boolean centred) {
        Value g = decayed(decay);
        Value square = average(0, rho, g.call("Square"));
        Value variance = centred ? square.call("Sub", average(1, rho, g).call("Square")) : square;
        Value step = g.call("Mul", rate).call("Mul", Layers.inverseDeviation(variance, epsilon));
        return weight.call("Sub", centred ? accumulate(2, momentum, step) : step);
    }

    Value adadelta(float decay, float rho, float epsilon) {
        Value g = decayed(decay);
        Value scale = Layers.inverseDeviation(average(0, rho, g.call("Square")), epsilon);
        Value step =
                state(1).call("AddV2", epsilon).call("Sqrt").call("Mul", scale).call("Mul", g);
        average(1, rho, step.call("Square"));
        return weight.call("Sub", step);
    }

    private Value decayed(float decay) {
        return decay == 0 ? gradient : gradient.call("AddV2", weight.call("Mul", decay));
    }

    private Value state(int slot) {
        return ManagedArray.read(scope, arrays.get(2 + slot));
    }

    private Value accumulate(int slot, float kept, Value term) {
        Value next = state(slot).call("Mul", kept).call("AddV2", term);
        ManagedArray.own(arrays.get(2 + slot)).write(next);
        return next;
    }

    private Value average(int slot, float kept, Value sample) {
        return accumulate(slot, kept, sample.call("Mul", 1 - kept));
    }
}
