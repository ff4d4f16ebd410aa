package dev.plateau;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.LongAdder;
import java.util.logging.Level;
import java.util.logging.Logger;

/** Tells where things that were never closed were made. Each place is logged once. */
final class Leaks {
    static final Logger LOG = Logger.getLogger("dev.plateau");

    private static final int SAMPLE_ONE_IN = 128;
    private static final int MOST_PLACES = 1024;
    private static final int FRAMES_OF_A_PLACE = 8;

    /** One tensor in this many is followed, or none if it is 0. */
    private static final int ONE_IN = readSetting(System.getProperty("plateau.leaks", "off"));

    private static final Set<List<StackTraceElement>> LOGGED = new HashSet<>();

    private Leaks() {}

    /** Returns null for a tensor that is not followed. */
    static Reclaimer.Watch follow(Tensor tensor) {
        if (ONE_IN == 0 || ThreadLocalRandom.current().nextInt(ONE_IN) != 0) {
            return null;
        }
        Throwable origin = new Throwable("made here");
        Reclaimer.Watch watch = new Reclaimer.Watch(tensor) {
            @Override
            void forgotten() {
                logOnce("a tensor was never closed", origin);
            }
        };
        Reclaimer.watch(watch);
        return watch;
    }

    /** Records the present stack, and returns what reports it. */
    static Runnable warning(String what, LongAdder count) {
        Throwable origin = new Throwable("made here");
        return () -> {
            logOnce(what + " was never closed, and has been freed", origin);
            count.increment();
        };
    }

    private static void logOnce(String message, Throwable origin) {
        List<StackTraceElement> frames = Arrays.asList(origin.getStackTrace());
        synchronized (LOGGED) {
            if (LOGGED.size() == MOST_PLACES || !LOGGED.add(placeOf(frames))) {
                return;
            }
        }
        LOG.log(Level.WARNING, message, origin);
    }

    /** Returns the innermost frames of the application's code, with the frames of Plateau that they called. */
    private static List<StackTraceElement> placeOf(List<StackTraceElement> frames) {
        int own = 0;
        while (own < frames.size() && isOwn(frames.get(own).getClassName())) {
            own++;
        }
        return new ArrayList<>(frames.subList(0, Math.min(frames.size(), own + FRAMES_OF_A_PLACE)));
    }

    private static boolean isOwn(String className) {
        return className.startsWith("dev.plateau.") || className.startsWith("org.tensorflow.");
    }

    private static int readSetting(String setting) {
        switch (setting) {
            case "all":
                return 1;
            case "sample":
                return SAMPLE_ONE_IN;
            case "off":
                return 0;
            default:
                LOG.warning("plateau.leaks: expected off, sample or all, got '" + setting + "'");
                return 0;
        }
    }
}
