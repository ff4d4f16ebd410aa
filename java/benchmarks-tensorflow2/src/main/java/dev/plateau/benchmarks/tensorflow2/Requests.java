package dev.plateau.benchmarks.tensorflow2;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.tensorflow.SavedModelBundle;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.ndarray.buffer.DataBuffers;
import org.tensorflow.proto.SignatureDef;
import org.tensorflow.proto.TensorInfo;
import org.tensorflow.types.TFloat32;

/** What a request names and holds, for a model with float inputs of rank 2. */
final class Requests {
    final List<Feature> features = new ArrayList<>();
    final List<String> fetches = new ArrayList<>();

    Requests(SavedModelBundle bundle, int batch) {
        SignatureDef signature = bundle.metaGraphDef().getSignatureDefOrThrow("serving_default");
        signature.getInputsMap().values().forEach(input -> features.add(new Feature(input, batch)));
        signature.getOutputsMap().values().forEach(output -> fetches.add(output.getName()));
    }

    static final class Feature {
        final String name;
        private final Shape shape;
        private final float[] values;

        private Feature(TensorInfo input, int batch) {
            name = input.getName();
            shape = Shape.of(batch, input.getTensorShape().getDim(1).getSize());
            values = new float[(int) shape.size()];
            Arrays.fill(values, 1);
        }

        TFloat32 newTensor() {
            return TFloat32.tensorOf(shape, DataBuffers.of(values));
        }
    }
}
