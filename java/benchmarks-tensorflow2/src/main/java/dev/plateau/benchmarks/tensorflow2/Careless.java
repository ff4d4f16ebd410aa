package dev.plateau.benchmarks.tensorflow2;

import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.tensorflow.SavedModelBundle;
import org.tensorflow.Session;
import org.tensorflow.TensorFlow;
import org.tensorflow.exceptions.TFInvalidArgumentException;
import org.tensorflow.types.TFloat32;

/**
 * usage: Careless MODEL CALLS
 *
 * <p>Closes no result, and gives the feeds in a new order each time. Every tenth call lacks one, fails, and skips closing
 * its inputs. With {@code -DforgetInputs=true}, no call closes them.
 */
public final class Careless {
    private static final boolean FORGETS_INPUTS = Boolean.getBoolean("forgetInputs");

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
        List<TFloat32> inputs = new ArrayList<>();
        for (Requests.Feature feature : requests.features) {
            if (feature != leftOut) {
                TFloat32 input = feature.newTensor();
                inputs.add(input);
                runner.feed(feature.name, input);
            }
        }
        requests.fetches.forEach(runner::fetch);
        float answer = ((TFloat32) runner.run().get(0)).getFloat(0, 0);
        if (!FORGETS_INPUTS) {
            inputs.forEach(TFloat32::close);
        }
        return answer;
    }
}
