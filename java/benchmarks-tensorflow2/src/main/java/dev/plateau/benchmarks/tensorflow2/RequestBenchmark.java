package dev.plateau.benchmarks.tensorflow2;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;
import org.tensorflow.Result;
import org.tensorflow.SavedModelBundle;
import org.tensorflow.Session;
import org.tensorflow.Tensor;
import org.tensorflow.TensorFlow;
import org.tensorflow.types.TFloat32;

/** A whole request, from creating its tensors to reading its results and closing. */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.MICROSECONDS)
@Fork(1)
@Warmup(iterations = 5, time = 2)
@Measurement(iterations = 5, time = 2)
public class RequestBenchmark {
    /** The folder of a SavedModel. */
    @Param("model")
    public String model;

    @Param("1")
    public int batch;

    private SavedModelBundle bundle;
    private Requests requests;

    @Setup
    public void load() {
        bundle = SavedModelBundle.load(model, "serve");
        requests = new Requests(bundle, batch);
        System.out.println(TensorFlow.version() + " answers " + request());
    }

    @TearDown
    public void close() {
        bundle.close();
    }

    @Benchmark
    public float request() {
        Session.Runner runner = bundle.session().runner();
        List<Tensor> inputs = new ArrayList<>();
        for (Requests.Feature feature : requests.features) {
            Tensor input = feature.newTensor();
            inputs.add(input);
            runner.feed(feature.name, input);
        }
        requests.fetches.forEach(runner::fetch);
        float sum = 0;
        try (Result result = runner.run()) {
            for (int i = 0; i < result.size(); i++) {
                sum += ((TFloat32) result.get(i)).getFloat(0, 0);
            }
        }
        inputs.forEach(Tensor::close);
        return sum;
    }
}
