package dev.plateau.tensorflow2.everyline;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;

/** Runs a class in a JVM of its own. */
public final class Jvm {
    public static final String CLASS_PATH = System.getProperty("java.class.path");

    private Jvm() {}

    /** Returns all that it printed. Its temp folder and JavaCPP's cache are {@code folder}. */
    public static String run(Class<?> main, Path folder, String classPath, String... options) throws IOException {
        List<String> command = new ArrayList<>(Arrays.asList(
                System.getProperty("java.home") + "/bin/java",
                "-Xmx128m",
                "-XX:TieredStopAtLevel=1",
                "-cp",
                classPath,
                "-Djava.io.tmpdir=" + folder,
                "-Dorg.bytedeco.javacpp.cachedir=" + folder,
                "-Dplateau.root=" + System.getProperty("plateau.root")));
        Collections.addAll(command, options);
        command.add(main.getName());
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        try (BufferedReader output =
                new BufferedReader(new InputStreamReader(process.getInputStream(), StandardCharsets.UTF_8))) {
            return output.lines().collect(Collectors.joining("\n"));
        }
    }
}
