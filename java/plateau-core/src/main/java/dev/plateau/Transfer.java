package dev.plateau;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Takes tensors through one JNI call, and brings back its results. {@code jni/tensors.h} gives the formats. */
final class Transfer {
    private static final int FEED_HEADER = 4;
    private static final int RESULT_HEADER = 2;

    /** One of the native run methods, with its other arguments bound. */
    interface NativeRun {
        void run(long address, long flag, long[] layout, byte[][] arrays, Object[] places);
    }

    private Transfer() {}

    /**
     * Runs on the object that {@code target} owns.
     *
     * @param session the handle whose closing cancels the run
     * @param feeds with null for an input that is not given
     */
    static List<Tensor> run(
            Handle target, Handle session, Tensor[] feeds, int resultCount, RunOptions options, NativeRun run) {
        Object[] places = new Object[2 * resultCount];
        long[] layout = new long[layoutLength(feeds)];
        byte[][] arrays = new byte[feeds.length][];
        int held = 0;
        long flag = 0;
        long address = target.acquire();
        try {
            flag = options.beginRun();
            for (int at = 0; held < feeds.length; held++) {
                at = feeds[held] == null ? at + FEED_HEADER : hold(feeds[held], layout, at, arrays, held);
            }
            run.run(address, flag, layout, arrays, places);
        } catch (PlateauException e) {
            if (e.code() == PlateauException.Code.CANCELLED && session.isClosed()) {
                throw session.closed();
            }
            if (e.code() == PlateauException.Code.RESOURCE_EXHAUSTED) {
                Pile.TENSORS.collectAfterRefusal();
            }
            throw e;
        } finally {
            for (int i = 0; i < held; i++) {
                if (feeds[i] != null && feeds[i].storage != null) {
                    feeds[i].storage.release();
                }
            }
            options.endRun(flag);
            target.release();
        }
        return adopt(places);
    }

    private static int layoutLength(Tensor[] feeds) {
        int length = FEED_HEADER * feeds.length;
        for (Tensor feed : feeds) {
            length += feed == null ? 0 : feed.shape.length;
        }
        return length;
    }

    /** Describes a feed, and keeps its bytes from being freed. Returns where the next description goes. */
    private static int hold(Tensor feed, long[] layout, int at, byte[][] arrays, int index) {
        if (feed.storage != null) {
            layout[at + 2] = feed.storage.acquire();
        } else if ((arrays[index] = (byte[]) feed.bytes) == null) {
            throw Tensor.closed();
        }
        layout[at] = feed.dtype().ordinal();
        layout[at + 1] = feed.byteSize;
        layout[at + 3] = feed.shape.length;
        System.arraycopy(feed.shape, 0, layout, at + FEED_HEADER, feed.shape.length);
        return at + FEED_HEADER + feed.shape.length;
    }

    private static List<Tensor> adopt(Object[] places) {
        boolean anyNative = false;
        int next = 0;
        try {
            List<Tensor> results = new ArrayList<>(places.length / 2);
            while (next < places.length) {
                long[] header = (long[]) places[next];
                Object bytes = places[next + 1];
                next += 2;
                Handle storage = header[1] == 0 ? null : Tensor.ownStorage(header[1], ((ByteBuffer) bytes).capacity());
                anyNative |= storage != null;
                results.add(new Tensor(
                        DType.fromNumber(header[0]),
                        Arrays.copyOfRange(header, RESULT_HEADER, header.length),
                        bytes,
                        storage));
            }
            Memory.RETURNED.add(results.size());
            if (anyNative) {
                Pile.TENSORS.relieve();
            }
            return results;
        } finally {
            // Frees the results that got no Java object because the heap ran out.
            for (; next < places.length; next += 2) {
                long address = ((long[]) places[next])[1];
                if (address != 0) {
                    Native.free(address);
                }
            }
        }
    }
}
