package dev.plateau.benchmarks.tensorflow2;

import java.lang.management.ManagementFactory;
import java.util.Collections;
import java.util.Random;
import org.tensorflow.SavedModelBundle;
import org.tensorflow.Session;
import org.tensorflow.TensorFlow;
import org.tensorflow.exceptions.TFInvalidArgumentException;
import org.tensorflow.types.TFloat32;

/**
 * usage: Careless MODEL CALLS
 *
 * <p>Closes no input and no result, gives the feeds in a new order each time, and forgets one in every tenth call.
 */
public final class Careless {
    private Careless() {}

    public static void main(String[] args) {
        SavedModelBundle bundle = SavedModelBundle.load(args[0], "serve");
        Requests requests = new Requests(bundle, 1);
        Requests.Feature forgotten = requests.features.get(0);
        Random random = new Random(1);
        float first = call(bundle, requests, null);
        long calls = Long.parseLong(args[1]);
        long failures = 0;
        for (long i = 0; i < calls; i++) {
            Collections.shuffle(requests.features, random);
            try {
                float answer = call(bundle, requests, i % 10 == 0 ? forgotten : null);
                if (!(Math.abs(answer - first) <= 1e-5)) {
                    throw new AssertionError("the answer changed from " + first + " to " + answer);
                }
            } catch (TFInvalidArgumentException expected) {
                failures++;
            }
        }
        System.out.println(TensorFlow.version() + " ended " + calls + " calls, of which " + failures + " failed");
        ManagementFactory.getGarbageCollectorMXBeans()
                .forEach(collector -> System.out.println(collector.getName() + ": " + collector.getCollectionCount()));
    }

    private static float call(SavedModelBundle bundle, Requests requests, Requests.Feature leftOut) {
        Session.Runner runner = bundle.session().runner();
        for (Requests.Feature feature : requests.features) {
            if (feature != leftOut) {
                runner.feed(feature.name, feature.newTensor());
            }
        }
        requests.fetches.forEach(runner::fetch);
        return ((TFloat32) runner.run().get(0)).getFloat(0, 0);
    }
}
