package dev.plateau.djl;

import static dev.plateau.djl.Failures.require;

import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import dev.plateau.DType;
import dev.plateau.InternalEager.Value;
import java.nio.FloatBuffer;

/** What translators do to an image before a model sees it. Images are (height, width, channels), or a batch. */
final class Images {
    /** In the order of DJL's {@code Image.Interpolation}. */
    private static final String[] RESIZERS = {"ResizeNearestNeighbor", "ResizeBilinear", "ResizeArea", "ResizeBicubic"};

    private static final int AREA = 2;

    private Images() {}

    /** The nearest neighbour keeps the image's type, and the other interpolations give float32. */
    static Value resize(Value image, int width, int height, int interpolation, boolean atCentres) {
        require((image.rank() == 3 || image.rank() == 4) && image.size() > 0, "cannot resize %s", image);
        require(interpolation >= 0 && interpolation < RESIZERS.length, "there is no interpolation %d", interpolation);
        String op = RESIZERS[interpolation] + (atCentres && interpolation != AREA ? "; half_pixel_centers = true" : "");
        Value batch = image.rank() == 3 ? Shapes.expand(image, 0) : image;
        Value resized = batch.call(op, image.scope().vector(DType.INT32, height, width));
        return image.rank() == 3 ? Shapes.squeeze(resized, new int[] {0}) : resized;
    }

    static Value channelsFirst(Value image) {
        require(image.rank() == 3 || image.rank() == 4, "expected an image or a batch of them, got %s", image);
        return Shapes.move(image, new long[] {image.rank() - 1}, image.rank() - 3);
    }

    static Value normalize(Value image, float[] mean, float[] deviation, int channelAxis) {
        Value centred = Arithmetic.SUBTRACT.apply(image, perChannel(image, mean, channelAxis));
        return Arithmetic.DIVIDE.apply(centred, perChannel(image, deviation, channelAxis));
    }

    /** DJL's engines read three values, and so turn one channel into three. */
    private static Value perChannel(Value image, float[] values, int channelAxis) {
        Value vector = Creation.copyOf(image.scope(), FloatBuffer.wrap(values), new Shape(3), DataType.FLOAT32);
        return Shapes.along(vector, Shapes.axis(channelAxis, image.rank()), image.rank());
    }
}
