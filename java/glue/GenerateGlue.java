import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.bytedeco.javacpp.Loader;
import org.bytedeco.javacpp.tools.Generator;
import org.bytedeco.javacpp.tools.Logger;

/**
 * Has JavaCPP write the JNI functions behind TensorFlow Java's native methods, and fits them to Plateau's headers.
 *
 * <p>usage: GenerateGlue.java OUTPUT HEADER..., with JavaCPP and tensorflow-core-native on the class path
 *
 * <p>The lines 0.4 to 1.x give each function of the C API the same descriptor, so one library serves them all.
 */
public final class GenerateGlue {
    private static final String PACKAGE = "org.tensorflow.internal.c_api.";
    private static final List<String> CLASSES = List.of(
            "global.tensorflow",
            "Deallocator_Pointer_long_Pointer",
            "Listener_BytePointer",
            "Listener_String",
            "TF_AttrMetadata",
            "TF_Buffer",
            "TF_Input",
            "TF_Output",
            "TF_StringView",
            "TF_TString",
            "TF_WhileParams");

    /** TensorFlow Java gives the objects that these functions return no deallocator, so Plateau watches them. */
    private static final Set<String> WATCHED = Set.of("TF_NewGraph", "TFE_NewContext");

    private static final String PREFIX = "Java_org_tensorflow_internal_c_1api_";
    private static final Pattern GLOBAL_FUNCTION = Pattern.compile(
            "^JNIEXPORT (\\w+) JNICALL (" + PREFIX + "global_tensorflow_(\\w+?))(?:__\\w*)?\\(.*?^}\n",
            Pattern.MULTILINE | Pattern.DOTALL);
    private static final Pattern DECLARATION = Pattern.compile("\\b(TF[EJ]?_\\w+)(?:\\(| =)");

    private final Set<String> declared = new HashSet<>();
    private final Set<String> refused = new HashSet<>();

    public static void main(String[] args) throws IOException, ClassNotFoundException {
        GenerateGlue fitter = new GenerateGlue();
        for (String header : List.of(args).subList(1, args.length)) {
            String code = Files.readString(Path.of(header)).replaceAll("//.*", "");
            DECLARATION.matcher(code).results().forEach(name -> fitter.declared.add(name.group(1)));
        }
        Path output = Path.of(args[0]);
        Path draft = Path.of(args[0] + ".draft");
        generate(draft);
        Files.writeString(output, fitter.fit(Files.readString(draft)));
        Files.delete(draft);
    }

    private static void generate(Path file) throws IOException, ClassNotFoundException {
        System.setProperty("org.bytedeco.javacpp.loadLibraries", "false");
        List<Class<?>> classes = new ArrayList<>();
        for (String name : CLASSES) {
            classes.add(Class.forName(PACKAGE + name, false, Loader.class.getClassLoader()));
        }
        new Generator(Logger.create(Generator.class), Loader.loadProperties("linux-x86_64", null))
                .generate(file.toString(), null, null, null, null, null, null, classes.toArray(new Class<?>[0]));
    }

    private String fit(String source) {
        source = source.replaceAll("(?m)(^#include \".*\n)+", "#include \"java/glue/declarations.h\"\n");
        // The inside of a TF_TString is private here.
        source = source.replaceAll("(?ms)^JNIEXPORT \\w+ JNICALL " + PREFIX + "TF_1TString_u_.*?^}\n", "")
                .replaceAll("offsetof\\(TF_TString, [\\w.]+\\)", "-1");
        // Classes without members are found when they are needed, since the older lines lack some.
        source = source.replace(
                "j < JavaCPP_memberOffsetSizes[i]", "j < JavaCPP_memberOffsetSizes[i] && JavaCPP_members[i][j] != NULL");
        // Each input of a request passes a name and a shape. Reading those in JavaCPP's way takes a sixth of the
        // request's time, so faster code replaces it.
        source = source.replaceFirst(
                "(?s)const char\\* JavaCPP_getStringBytes\\(.*?#else\n",
                "$0    if (const char* name = plateau::glue::CopyIfShortAscii(env, str)) return name;\n");
        source = source.replaceAll(
                "(?s)(TF_1AllocateTensor__I_3JIJ[^\n]*\n)[^\n]*\n(.*?)[^\n]*ReleaseLongArrayElements[^\n]*\n",
                "$1    const plateau::glue::Dims dims(env, arg1, arg2);\n"
                        + "    const jlong* ptr1 = dims.data();\n    if (ptr1 == NULL) return NULL;\n$2");
        return GLOBAL_FUNCTION.matcher(source).replaceAll(function -> Matcher.quoteReplacement(fit(function)));
    }

    private String fit(MatchResult function) {
        String name = function.group(3).replace("_1", "_");
        if (WATCHED.contains(name)) {
            return function.group().replace("return rarg;", "return plateau::glue::Watch(env, rarg, rptr);");
        }
        if (declared.contains(name)) {
            return function.group();
        }
        // A name without a descriptor stands for all overloads.
        return !refused.add(name)
                ? ""
                : String.format(
                        "JNIEXPORT %s JNICALL %s(JNIEnv* env) { return %1$s(plateau::glue::Refuse(env, \"%s\")); }\n",
                        function.group(1), function.group(2), name);
    }
}
