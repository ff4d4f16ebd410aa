package dev.plateau;

import java.nio.file.Paths;
import java.util.HashMap;
import java.util.Map;

/** For {@code make check-long-dist}. It scores a candidate, after an error that the native library has to throw. */
final class ScoreOnce {
    private ScoreOnce() {}

    public static void main(String[] args) {
        Map<String, Tensor> inputs = new HashMap<>();
        try (Model model = Model.load(Paths.get("examples/ranker/model"))) {
            try {
                model.call(inputs);
            } catch (PlateauException missingInputs) {
                inputs.put("item_id", Tensor.of(new long[] {4}, 1));
                inputs.put("category", Tensor.of(new String[] {"kitchen"}, 1));
                inputs.put("price", Tensor.of(new float[] {24.99f}, 1));
                inputs.put("rating", Tensor.of(new float[] {4.7f}, 1));
                inputs.put("query_match", Tensor.of(new float[] {0.93f}, 1));
                System.out.println(model.call(inputs).get("click").toFloats()[0]);
            }
        }
    }
}
