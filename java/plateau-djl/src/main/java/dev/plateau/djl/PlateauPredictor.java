package dev.plateau.djl;

import ai.djl.Device;
import ai.djl.inference.Predictor;
import ai.djl.translate.TranslateException;
import ai.djl.translate.Translator;
import java.util.List;

/**
 * Lends its model's engine to the thread for the length of a prediction. Translators also work on their caller's arrays
 * and open base managers of their own, and those of a SavedModel need TensorFlow's conventions there too.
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
