package dev.plateau;

import java.net.URL;
import java.util.HashMap;
import java.util.Map;

/**
 * Makes TensorFlow Java run on Plateau, whatever else is on the class path and in whatever order.
 *
 * <p>TensorFlow Java has no plug-in mechanism, but it asks JavaCPP to find its native libraries. The
 * plateau-tensorflow2 jars contain a tiny library, {@code glue/hook.cc}, under a name that JavaCPP tries first. That
 * library replaces JavaCPP's cache of library locations with this map. The map reports TensorFlow's libraries as
 * absent, and loads Plateau when it is asked for the last of them.
 *
 * <p>The tiny library cannot load Plateau itself, because if that failed, JavaCPP would silently load TensorFlow.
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
