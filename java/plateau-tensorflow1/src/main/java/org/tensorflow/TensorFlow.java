package org.tensorflow;

import dev.plateau.Plateau;

/** Facts about the runtime. */
public final class TensorFlow {
    private TensorFlow() {}

    /** The version of the API, and after a plus sign, that of Plateau. */
    public static String version() {
        return "1.15.0+plateau-" + Plateau.version();
    }

    /** The ops that Plateau has, as a serialised OpList. */
    public static byte[] registeredOpList() {
        return TensorFlowException.translating(Plateau::opList);
    }

    /** Loads nothing. It gives the OpList of a library whose ops Plateau has built in, and throws for any other. */
    public static byte[] loadLibrary(String filename) {
        return Plateau.opListOf(filename)
                .orElseThrow(() ->
                        new UnsatisfiedLinkError("cannot load '" + filename + "': custom ops need TensorFlow itself"));
    }
}
