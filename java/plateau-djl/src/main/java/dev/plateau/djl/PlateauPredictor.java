package dev.plateau.djl;

import ai.djl.Device;
import ai.djl.inference.Predictor;
import ai.djl.translate.TranslateException;
import ai.djl.translate.Translator;
import java.util.List;

/**
 * Makes the model's engine the thread's current engine during a prediction. A translator may use its caller's arrays or
 * open its own base managers, and a SavedModel's translator needs TensorFlow's conventions for those too.
 */
final class PlateauPredictor<I, O> extends Predictor<I, O> {
    /** Null outside a prediction, so that a thread that lives on does not hold the class loader. */
    private static final ThreadLocal<PlateauEngine> PREDICTING = new ThreadLocal<>();

    PlateauPredictor(PlateauModel model, Translator<I, O> translator, Device device) {
        super(model, translator, device, false);
    }

    /** Whether the innermost prediction on this thread follows TensorFlow's conventions. */
    static boolean isUnderTensorFlow() {
        PlateauEngine engine = PREDICTING.get();
        return engine != null && engine.conventions == TensorFlowConventions.INSTANCE;
    }

    @Override
    public List<O> batchPredict(List<I> inputs) throws TranslateException {
        PlateauEngine outer = PREDICTING.get();
        PREDICTING.set(PlateauNDManager.own(manager).home());
        try {
            return super.batchPredict(inputs);
        } finally {
            PREDICTING.set(outer);
        }
    }
}
