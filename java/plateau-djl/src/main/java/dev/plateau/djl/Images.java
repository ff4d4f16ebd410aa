package dev.plateau.djl;

import static dev.plateau.djl.Failures.require;

import dev.plateau.DType;
import dev.plateau.InternalEager.Value;

/** What translators do to an image before a SavedModel sees it. Images are (height, width, channels), or a batch. */
final class Images {
    /** In the order of DJL's {@code Image.Interpolation}. */
    private static final String[] RESIZERS = {
        "ResizeNearestNeighbor; half_pixel_centers = true",
        "ResizeBilinear; half_pixel_centers = true",
        "ResizeArea",
        "ResizeBicubic; half_pixel_centers = true",
    };

    private Images() {}

    /** Gives float32, as DJL's TensorFlow engine does. */
    static Value resize(Value image, int width, int height, int interpolation) {
        require((image.rank() == 3 || image.rank() == 4) && image.size() > 0, "cannot resize %s", image);
        require(interpolation >= 0 && interpolation < RESIZERS.length, "there is no interpolation %d", interpolation);
        Value batch = Types.cast(image.rank() == 3 ? Shapes.expand(image, 0) : image, DType.FLOAT32);
        Value resized = batch.call(RESIZERS[interpolation], image.scope().vector(DType.INT32, height, width));
        return image.rank() == 3 ? Shapes.squeeze(resized, new int[] {0}) : resized;
    }
}
