package dev.plateau.djl;

import static dev.plateau.djl.Failures.unsupported;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.index.NDArrayIndexer;
import ai.djl.ndarray.internal.NDArrayEx;
import ai.djl.ndarray.types.Shape;
import ai.djl.ndarray.types.SparseFormat;
import ai.djl.nn.recurrent.RNN;
import dev.plateau.InternalEager.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;

/** What DJL's blocks and optimisers ask of an array. A layer's result goes to the manager of its input. */
final class PlateauNDArrayEx implements NDArrayEx {
    private final PlateauNDArray array;

    PlateauNDArrayEx(PlateauNDArray array) {
        this.array = array;
    }

    @Override
    public NDArray getArray() {
        return array;
    }

    @Override
    public NDArrayIndexer getIndexer(NDManager manager) {
        return new Indexer(PlateauNDManager.own(manager));
    }

    @Override
    public NDArray rdiv(Number number) {
        return array.zip(number, Arithmetic.swapped(array.conventions()::divide));
    }

    @Override
    public NDArray rdivi(Number number) {
        return array.update(number, Arithmetic.swapped(array.conventions()::divide));
    }

    @Override
    public NDArray rdivi(NDArray other) {
        return array.update(Arithmetic.with(Arithmetic.swapped(array.conventions()::divide), other));
    }

    @Override
    public NDArray rmod(Number number) {
        return array.zip(number, Arithmetic.swapped(array.conventions()::modulo));
    }

    @Override
    public NDArray rmodi(Number number) {
        return array.update(number, Arithmetic.swapped(array.conventions()::modulo));
    }

    @Override
    public NDArray rmodi(NDArray other) {
        return array.update(Arithmetic.with(Arithmetic.swapped(array.conventions()::modulo), other));
    }

    @Override
    public NDArray rpow(Number number) {
        return array.zip(number, Arithmetic.swapped(Arithmetic.POWER));
    }

    @Override
    public NDArray rpowi(Number number) {
        return array.update(number, Arithmetic.swapped(Arithmetic.POWER));
    }

    @Override
    public NDArray where(NDArray condition, NDArray other) {
        return array.map(x -> Arithmetic.where(beside(x, condition), x, beside(x, other)));
    }

    @Override
    public NDArray stack(NDList others, int axis) {
        return array.map(x -> Shapes.stack(followedBy(x, others), axis));
    }

    @Override
    public NDArray concat(NDList others, int axis) {
        return array.map(x -> Shapes.concat(followedBy(x, others), axis));
    }

    // Images

    @Override
    public NDArray resize(int width, int height, int interpolation) {
        Conventions conventions = array.conventions();
        if (conventions != Conventions.PYTORCH) {
            return array.map(x -> conventions.resize(x, width, height, interpolation));
        }
        array.getManager().hasResizedAtCentres = true;
        return array.getManager()
                .make(
                        Conventions.RESIZED_AS_IN_PYTORCH,
                        scope -> conventions.resize(ManagedArray.read(scope, array), width, height, interpolation));
    }

    @Override
    public NDArray toTensor() {
        return array.map(array.conventions()::toTensor);
    }

    /** DJL has checked the layout against the manager's engine, so the manager decides and not the array. */
    @Override
    public NDArray normalize(float[] mean, float[] deviation) {
        int channelAxis = array.getManager().conventions().channelAxis();
        return array.map(x -> Images.normalize(x, mean, deviation, channelAxis));
    }

    // Activations

    @Override
    public NDArray relu() {
        return array.map(x -> x.call("Relu"));
    }

    @Override
    public NDArray sigmoid() {
        return array.map(x -> Types.toFloat(x).call("Sigmoid"));
    }

    @Override
    public NDArray tanh() {
        return array.map(x -> Types.toFloat(x).call("Tanh"));
    }

    @Override
    public NDArray softPlus() {
        return array.map(x -> Types.toFloat(x).call("Softplus"));
    }

    @Override
    public NDArray softSign() {
        return array.map(x -> Types.toFloat(x).call("Softsign"));
    }

    @Override
    public NDArray selu() {
        return array.map(x -> Types.toFloat(x).call("Selu"));
    }

    @Override
    public NDArray leakyRelu(float alpha) {
        return array.map(x -> Types.toFloat(x).call("LeakyRelu; alpha = " + alpha));
    }

    @Override
    public NDArray elu(float alpha) {
        return array.map(x -> Layers.elu(Types.toFloat(x), alpha));
    }

    @Override
    public NDArray gelu() {
        return array.map(x -> Layers.gelu(Types.toFloat(x)));
    }

    // Layers

    @Override
    public NDList linear(NDArray input, NDArray weight, NDArray bias) {
        return layer(input, x -> Layers.linear(x, beside(x, weight), bias == null ? null : beside(x, bias)));
    }

    @Override
    public NDList embedding(NDArray input, NDArray weight, SparseFormat gradientFormat) {
        return layer(input, x -> Indexing.rows(beside(x, weight), x));
    }

    @Override
    public NDList prelu(NDArray input, NDArray alpha) {
        return layer(input, x -> Layers.prelu(x, beside(x, alpha)));
    }

    @Override
    public NDList dropout(NDArray input, float rate, boolean training) {
        return layer(input, x -> training ? Layers.dropout(x, rate) : x);
    }

    @Override
    public NDList layerNorm(NDArray input, Shape shape, NDArray gamma, NDArray beta, float epsilon) {
        return layer(input, x -> Layers.layerNorm(x, shape.getShape(), beside(x, gamma), beside(x, beta), epsilon));
    }

    @Override
    public NDList batchNorm(
            NDArray input,
            NDArray mean,
            NDArray variance,
            NDArray gamma,
            NDArray beta,
            int axis,
            float momentum,
            float epsilon,
            boolean training) {
        return layer(input, x -> {
            BatchNormalization norm = new BatchNormalization(x, axis, gamma, beta, epsilon);
            return training ? norm.byBatch(mean, variance, momentum) : norm.byRunningStatistics(mean, variance);
        });
    }

    @Override
    public NDArray globalMaxPool() {
        return array.map(x -> Reductions.extreme("Max", x, Layers.spatialAxes(x), false));
    }

    @Override
    public NDArray globalAvgPool() {
        return array.map(x -> Reductions.reduce("Mean", Types.toFloat(x), Layers.spatialAxes(x), false));
    }

    @Override
    public NDArray globalLpPool(float order) {
        return array.map(x -> Reductions.norm(x, order, Layers.spatialAxes(x), false));
    }

    // Optimisers

    @Override
    public void sgdUpdate(
            NDList inputs,
            NDList weights,
            float rate,
            float decay,
            float rescale,
            float clip,
            float momentum,
            boolean lazy) {
        Update.apply(inputs, rescale, clip, update -> update.sgd(rate, decay, momentum));
    }

    @Override
    public void nagUpdate(
            NDList inputs, NDList weights, float rate, float decay, float rescale, float clip, float momentum) {
        Update.apply(inputs, rescale, clip, update -> update.nesterov(rate, decay, momentum));
    }

    @Override
    public void adamUpdate(
            NDList inputs,
            NDList weights,
            float rate,
            float correctedRate,
            float decay,
            float rescale,
            float clip,
            float beta1,
            float beta2,
            float epsilon,
            boolean lazy,
            boolean adamw) {
        Update.apply(
                inputs,
                rescale,
                clip,
                update ->
                        update.adam(correctedRate, adamw ? 0 : decay, adamw ? rate * decay : 0, beta1, beta2, epsilon));
    }

    @Override
    public void rmspropUpdate(
            NDList inputs,
            NDList weights,
            float rate,
            float decay,
            float rescale,
            float clip,
            float rho,
            float momentum,
            float epsilon,
            boolean centered) {
        Update.apply(inputs, rescale, clip, update -> update.rmsProp(rate, decay, rho, momentum, epsilon, centered));
    }

    @Override
    public void adadeltaUpdate(
            NDList inputs, NDList weights, float decay, float rescale, float clip, float rho, float epsilon) {
        Update.apply(inputs, rescale, clip, update -> update.adadelta(decay, rho, epsilon));
    }

    // Left out

    @Override
    public void adagradUpdate(
            NDList inputs, NDList weights, float rate, float decay, float rescale, float clip, float epsilon) {
        throw unsupported("adagradUpdate");
    }

    @Override
    public NDArray maxPool(Shape kernel, Shape stride, Shape padding, boolean ceilMode) {
        throw unsupported("maxPool");
    }

    @Override
    public NDArray avgPool(Shape kernel, Shape stride, Shape padding, boolean ceilMode, boolean countPadding) {
        throw unsupported("avgPool");
    }

    @Override
    public NDArray lpPool(float order, Shape kernel, Shape stride, Shape padding, boolean ceilMode) {
        throw unsupported("lpPool");
    }

    @Override
    public NDList convolution(
            NDArray input, NDArray weight, NDArray bias, Shape stride, Shape padding, Shape dilation, int groups) {
        throw unsupported("convolution");
    }

    @Override
    public NDList deconvolution(
            NDArray input,
            NDArray weight,
            NDArray bias,
            Shape stride,
            Shape padding,
            Shape outPadding,
            Shape dilation,
            int groups) {
        throw unsupported("deconvolution");
    }

    @Override
    public NDList rnn(
            NDArray input,
            NDArray state,
            NDList params,
            boolean biases,
            int layers,
            RNN.Activation activation,
            double dropRate,
            boolean training,
            boolean bidirectional,
            boolean batchFirst) {
        throw unsupported("rnn");
    }

    @Override
    public NDList gru(
            NDArray input,
            NDArray state,
            NDList params,
            boolean biases,
            int layers,
            double dropRate,
            boolean training,
            boolean bidirectional,
            boolean batchFirst) {
        throw unsupported("gru");
    }

    @Override
    public NDList lstm(
            NDArray input,
            NDList states,
            NDList params,
            boolean biases,
            int layers,
            double dropRate,
            boolean training,
            boolean bidirectional,
            boolean batchFirst) {
        throw unsupported("lstm");
    }

    @Override
    public NDArray interpolation(long[] size, int mode, boolean alignCorners) {
        throw unsupported("interpolation");
    }

    @Override
    public NDArray randomFlipLeftRight() {
        throw unsupported("randomFlipLeftRight");
    }

    @Override
    public NDArray randomFlipTopBottom() {
        throw unsupported("randomFlipTopBottom");
    }

    @Override
    public NDArray randomBrightness(float brightness) {
        throw unsupported("randomBrightness");
    }

    @Override
    public NDArray randomHue(float hue) {
        throw unsupported("randomHue");
    }

    @Override
    public NDArray randomColorJitter(float brightness, float contrast, float saturation, float hue) {
        throw unsupported("randomColorJitter");
    }

    @Override
    public NDList multiBoxTarget(
            NDList inputs, float iou, float ignoreLabel, float miningRatio, float miningThreshold, int negatives) {
        throw unsupported("multiBoxTarget");
    }

    @Override
    public NDList multiBoxPrior(
            List<Float> sizes, List<Float> ratios, List<Float> steps, List<Float> offsets, boolean clip) {
        throw unsupported("multiBoxPrior");
    }

    @Override
    public NDList multiBoxDetection(
            NDList inputs, boolean clip, float threshold, int background, float iou, boolean force, int topK) {
        throw unsupported("multiBoxDetection");
    }

    private static NDList layer(NDArray input, UnaryOperator<Value> function) {
        return new NDList(PlateauNDManager.own(input.getManager())
                .make(ManagedArray.inheritedFrom(input), scope -> function.apply(ManagedArray.read(scope, input))));
    }

    /** Reads another array into the scope of {@code x}. */
    private static Value beside(Value x, NDArray other) {
        return ManagedArray.read(x.scope(), other);
    }

    private static List<Value> followedBy(Value x, NDList others) {
        List<Value> all = new ArrayList<>(1 + others.size());
        all.add(x);
        for (NDArray other : others) {
            all.add(beside(x, other));
        }
        return all;
    }
}
