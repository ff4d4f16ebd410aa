package dev.plateau.tensorflow2.everyline;

import java.nio.file.Paths;
import org.tensorflow.SavedModelBundle;
import org.tensorflow.Session;
import org.tensorflow.TensorFlow;
import org.tensorflow.types.TFloat32;
import org.tensorflow.types.TInt64;
import org.tensorflow.types.TString;

/** The example model, by calls that every line of TensorFlow Java has. It closes no tensor. */
public final class Ranker {
    public static final String PATH = Paths.get(System.getProperty("plateau.root", "."), "examples/ranker/model")
            .toString();
    public static final String PRICE = "serving_default_price:0";

    /** TensorFlow's answer, from tensorflow_answers.csv. */
    public static final float CLICK = 0.7624459f;

    private Ranker() {}

    public static SavedModelBundle load() {
        return SavedModelBundle.load(PATH, "serve");
    }

    /** A request that lacks only the price. */
    public static Session.Runner request(SavedModelBundle model) {
        return model.session()
                .runner()
                .feed("serving_default_item_id:0", TInt64.vectorOf(4))
                .feed("serving_default_category:0", TString.vectorOf("kitchen"))
                .feed("serving_default_rating:0", TFloat32.vectorOf(4.7f))
                .feed("serving_default_query_match:0", TFloat32.vectorOf(0.93f))
                .fetch(model.metaGraphDef()
                        .getSignatureDefOrThrow("serving_default")
                        .getOutputsOrThrow("click")
                        .getName());
    }

    public static float click(SavedModelBundle model) {
        try (TFloat32 scores = (TFloat32)
                request(model).feed(PRICE, TFloat32.vectorOf(24.99f)).run().get(0)) {
            return scores.scalars().iterator().next().getFloat();
        }
    }

    public static void main(String[] args) {
        try (SavedModelBundle model = load()) {
            System.out.println(TensorFlow.version() + " answers " + click(model));
        }
    }
}
