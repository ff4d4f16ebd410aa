package dev.plateau;

import java.net.URL;
import java.util.HashMap;
import java.util.Map;

/**
 * Makes TensorFlow Java run on Plateau, whatever else is on the class path and in whatever order.
 *
 * <p>TensorFlow Java runs no code of another jar, but has JavaCPP look for libraries. The plateau-tensorflow2 jars carry
 * a tiny one under a name that JavaCPP tries first, {@code glue/hook.cc}. That puts this map in the place of JavaCPP's
 * cache of where libraries are. The map says that TensorFlow's are nowhere, and loads Plateau's when asked for the last.
 *
 * <p>The tiny library cannot load Plateau itself: JavaCPP would take a failure as its cue to go on to TensorFlow.
 */
final class JavaCppHook extends HashMap<String, URL[]> {
    private static final long serialVersionUID = 1;
    private static final URL[] NOWHERE = {};

    private JavaCppHook(Map<String, URL[]> found) {
        super(found);
    }

    /** Called from native code. */
    static Map<String, URL[]> around(Map<String, URL[]> found) {
        return found instanceof JavaCppHook ? found : new JavaCppHook(found);
    }

    @Override
    public URL[] get(Object library) {
        String name = library.toString();
        if (name.equals("jnitensorflow")) {
            Glue.load();
            return NOWHERE;
        }
        return name.startsWith("tensorflow_cc@") || name.startsWith("tensorflow_framework@")
                ? NOWHERE
                : super.get(library);
    }
}
