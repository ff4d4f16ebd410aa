package dev.plateau;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnJre;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What shows only in a JVM of its own, or from another class loader. */
class ProcessTest {
    private static final String PLATFORM =
            "linux-" + System.getProperty("os.arch").replace("amd64", "x86_64");

    @TempDir
    Path folder;

    /** Forgets tensors and models, each at one place and several times. */
    static final class Forgetful {
        public static void main(String[] args) {
            Plateau.setMemoryLimit(32 << 20);
            for (int i = 0; i < 3; i++) {
                forgetModel();
            }
            for (int i = 0; i < 30; i++) {
                forgetTensor();
            }
            Reclaimer.collectFully();
            System.out.println("left " + Plateau.memory().getUsedBytes());
        }

        private static void forgetModel() {
            Map<String, Tensor> request = Ranker.request();
            Model.load(Ranker.PATH).call(request).values().forEach(Tensor::close);
            request.values().forEach(Tensor::close);
        }

        private static void forgetTensor() {
            Tensor.of(new float[Ranker.LARGE], Ranker.LARGE);
        }
    }

    static final class Careless {
        public static void main(String[] args) {
            for (int i = 0; i < 10_000; i++) {
                Tensor.of(new int[1]);
                Tensor.of(new int[1]).close();
            }
            Reclaimer.collectFully();
        }
    }

    /** Forgets 1.6 GiB of results, and as much of the values behind DJL's arrays. The latest few are kept. */
    static final class Wasteful {
        public static void main(String[] args) {
            Plateau.setMemoryLimit(Long.getLong("limit", 0));
            int kept = Integer.getInteger("kept", 1);
            Object[] recent = new Object[kept];
            long most = 0;
            try (Model model = Model.load(Ranker.PATH);
                    Tensor input = Tensor.of(new float[Ranker.LARGE], Ranker.LARGE)) {
                for (int i = 0; i < 800; i++) {
                    try (InternalEager scope = new InternalEager(0)) {
                        recent[i % kept] = i % 2 == 0
                                ? Ranker.echo(model, input)
                                : scope.copyOf(input).keep();
                    }
                    most = Math.max(most, Plateau.memory().getNativeTensorBytes());
                }
            }
            System.out.println("bounded " + (most < Long.getLong("bound", 1 << 30)) + ", full "
                    + Plateau.memory().getCollectionsRequested());
        }
    }

    /** Deploys and discards an application three times. */
    static final class Host {
        public static void main(String[] args) throws Exception {
            List<Reference<ClassLoader>> loaders = Arrays.asList(deploy(), deploy());
            for (int i = 0; i < 600 && loaders.stream().anyMatch(loader -> loader.get() != null); i++) {
                Thread.sleep(100);
                System.gc();
            }
            System.out.println("held "
                    + loaders.stream().filter(loader -> loader.get() != null).count());
            MBeanServer server = ManagementFactory.getPlatformMBeanServer();
            ObjectName beans = new ObjectName("dev.plateau:*");
            for (ObjectName dead : server.queryNames(beans, null)) {
                String first = server.getMBeanInfo(dead).getAttributes()[0].getName();
                System.out.println("values "
                        + server.getAttributes(dead, new String[] {first}).size());
            }
            deploy();
            System.out.println("beans " + server.queryNames(beans, null));
        }

        private static Reference<ClassLoader> deploy() throws Exception {
            try (URLClassLoader loader = new URLClassLoader(new URL[] {locationOf(Plateau.class)}, null)) {
                Thread.currentThread().setContextClassLoader(loader);
                Class<?> model = loader.loadClass(Model.class.getName());
                ((AutoCloseable) model.getMethod("load", Path.class).invoke(null, Ranker.PATH)).close();
                Thread.currentThread().setContextClassLoader(null);
                return new WeakReference<>(loader);
            }
        }
    }

    static final class Waiting {
        public static void main(String[] args) throws IOException {
            System.out.println(Plateau.version());
            System.exit(System.in.read());
        }
    }

    /** An application in a class loader of its own. */
    public static final class Tenant implements Supplier<String>, AutoCloseable {
        private final Model model;

        public Tenant(Path path) {
            model = Model.load(path);
        }

        @Override
        public String get() {
            try {
                return Model.load("absent", new SessionOptions()).toString();
            } catch (PlateauException e) {
                return e.code() + " " + model.call(Ranker.request()).keySet();
            }
        }

        @Override
        public void close() {
            model.close();
        }
    }

    @Test
    void eachPlaceThatForgetsIsLoggedOnce() throws Exception {
        // Without JMX, since Java 8's own code for it does not pass the JNI checker.
        String output = outputOf(start(Forgetful.class, "-Dplateau.leaks=all", "-Xcheck:jni", "-Dplateau.jmx=false"));
        assertEquals(1, count(output, "Forgetful.forgetModel"), output);
        assertEquals(1, count(output, "Forgetful.forgetTensor"), output);
        assertEquals(1, count(output, "left 0"), output);
        // The JNI checker only prints most of what it finds.
        assertEquals(0, count(output, "in native method") + count(output, "JNI local refs"), output);
    }

    @Test
    void samplingFindsAPlaceThatForgetsOften() throws Exception {
        String output = outputOf(start(Careless.class, "-Dplateau.leaks=sample"));
        assertEquals(1, count(output, "Careless.main"), output);
    }

    @Test
    void aLimitIsKeptWhenExplicitCollectionIsOff() throws Exception {
        String output = outputOf(start(Forgetful.class, "-XX:+DisableExplicitGC"));
        assertEquals(1, count(output, "left 0"), output);
        assertEquals(0, count(output, "Forgetful.forgetTensor"), output);
    }

    @ParameterizedTest
    @ValueSource(strings = {"G1", "Parallel", "Serial", "Z"})
    void forgottenTensorsAreFreedWithoutAFullCollection(String collector) throws Exception {
        String output = outputOf(start(
                Wasteful.class, "-XX:+Use" + collector + "GC", "-XX:+DisableExplicitGC", "-Xmx2g", "-verbose:gc"));
        assumeFalse(output.contains("Could not create the Java Virtual Machine"), "this JVM lacks the collector");
        assertEquals(1, count(output, "bounded true, full 0"), output);
        assertEquals(0, count(output, "Full"), output);
    }

    @Test
    void tensorsThatAreForgottenWhenOldAreFreedBeforeALimitRefusesARun() throws Exception {
        String output = outputOf(start(
                Wasteful.class,
                "-XX:+UseSerialGC",
                "-XX:MaxTenuringThreshold=0",
                "-Dkept=30",
                "-Dlimit=" + (400 << 20)));
        assertEquals(1, count(output, "bounded true"), output);
        assertEquals(0, count(output, "full 0"), output);
    }

    @Test
    void withoutALimitTheyAreFreedOnceTheyOutweighTheHeap() throws Exception {
        String output = outputOf(start(
                Wasteful.class,
                "-XX:+UseSerialGC",
                "-XX:MaxTenuringThreshold=0",
                "-XX:+DisableExplicitGC",
                "-Dkept=30",
                "-Dbound=" + (1200 << 20)));
        assertEquals(1, count(output, "bounded true"), output);
    }

    @Test
    void anUndeployedApplicationLetsGoOfItsClassLoader() throws Exception {
        String output = outputOf(start(Host.class));
        assertEquals(1, count(output, "held 0"), output);
        assertEquals(2, count(output, "values 0"), output);
        assertEquals(1, count(output, "beans [dev.plateau:type=Memory]"), output);
    }

    @Test
    @DisabledOnJre(JRE.JAVA_8)
    void aJreWithoutJmxWillDo() throws Exception {
        String output = outputOf(start(Forgetful.class, "--limit-modules", "java.logging"));
        assertEquals(1, count(output, "left 0"), output);
    }

    @Test
    void anUnusableTempFolderSaysWhatToDo() throws Exception {
        String output = outputOf(start(Forgetful.class, "-Djava.io.tmpdir=" + folder.resolve("absent")));
        assertTrue(output.contains("name another with -Dplateau.tmpdir"), output);
    }

    @Test
    void aCopyOnTheLibraryPathNeedsNoTempFolder() throws Exception {
        copyLibraryTo(folder);
        String output = outputOf(start(
                Forgetful.class, "-Djava.io.tmpdir=" + folder.resolve("absent"), "-Djava.library.path=" + folder));
        assertEquals(1, count(output, "left 0"), output);
    }

    @Test
    void classLoadersComeAndGoWithACopyOnTheLibraryPath() throws Exception {
        copyLibraryTo(folder);
        String output = outputOf(start(Host.class, "-Djava.library.path=" + folder));
        assertEquals(1, count(output, "held 0"), output);
        assertEquals(1, count(output, "beans [dev.plateau:type=Memory]"), output);
    }

    @Test
    void theLibraryOfAnotherBuildIsPassedOver() throws Exception {
        Files.write(copyLibraryTo(folder), new byte[1], StandardOpenOption.APPEND);
        String path = "-Djava.library.path=" + folder;
        String output = outputOf(start(Forgetful.class, path));
        assertEquals(1, count(output, "left 0"), output);
        output = outputOf(start(Forgetful.class, path, "-Djava.io.tmpdir=" + folder.resolve("absent")));
        assertTrue(output.contains("was not used: it is not the library of this jar"), output);
    }

    @Test
    void aLibraryThatTheSystemRefusesIsNotBlamedOnTheTempFolder() throws Exception {
        Path library = copyLibraryTo(Files.createDirectories(folder.resolve("dev/plateau/" + PLATFORM)));
        Files.write(library, "This is long enough for the header of a library, but it is not one.".getBytes("UTF-8"));
        String classPath = folder + File.pathSeparator + System.getProperty("java.class.path");
        String output = outputOf(start(Forgetful.class, "-cp", classPath));
        assertTrue(output.contains("invalid ELF header"), output);
        assertEquals(0, count(output, "tmpdir"), output);
    }

    @Test
    void anotherFolderWorksAndAKillLeavesNothingInIt() throws Exception {
        Process process =
                start(Waiting.class, "-Djava.io.tmpdir=" + folder.resolve("absent"), "-Dplateau.tmpdir=" + folder);
        try (BufferedReader output = readerOf(process)) {
            assertTrue(output.lines().anyMatch(Plateau.version()::equals));
        } finally {
            process.destroyForcibly().waitFor();
        }
        assertArrayEquals(new String[0], folder.toFile().list());
    }

    @Test
    void classLoadersShareOneBudget() throws Exception {
        Plateau.version(); // The first class loader to come gets the bean's plain name.
        URL[] classes = {locationOf(Plateau.class)};
        try {
            for (long limit = 1L << 30; limit < 1L << 34; limit *= 2) {
                try (URLClassLoader loader = new URLClassLoader(classes, null)) {
                    Class<?> other = loader.loadClass(Plateau.class.getName());
                    other.getMethod("setMemoryLimit", long.class).invoke(null, limit);
                    other.getMethod("unregisterBean").invoke(null);
                }
                System.gc(); // Unloads that one's library.
                assertEquals(limit, Plateau.ledger().process().limit());
            }
        } finally {
            Plateau.setMemoryLimit(0);
        }
    }

    @Test
    void anotherClassLoaderRunsModelsAndGetsItsOwnExceptions() throws Exception {
        Plateau.version();
        URL[] classes = {locationOf(Plateau.class), locationOf(Tenant.class)};
        try (URLClassLoader loader = new URLClassLoader(classes, null);
                AutoCloseable tenant = (AutoCloseable) loader.loadClass(Tenant.class.getName())
                        .getConstructor(Path.class)
                        .newInstance(Ranker.PATH)) {
            assertEquals("NOT_FOUND [click, purchase]", ((Supplier<?>) tenant).get());
            assertTrue(Plateau.memory().getModelBytes().get(Ranker.PATH.toString()) > 0);
        }
        assertEquals(0, Plateau.memory().getUsedBytes());
    }

    private static Path copyLibraryTo(Path place) throws IOException {
        Path copy = place.resolve("libplateau_jni.so");
        try (InputStream library = Plateau.class.getResourceAsStream(PLATFORM + "/" + copy.getFileName())) {
            Files.copy(library, copy);
        }
        return copy;
    }

    private static URL locationOf(Class<?> type) {
        return type.getProtectionDomain().getCodeSource().getLocation();
    }

    private static Process start(Class<?> main, String... options) throws IOException {
        List<String> command = new ArrayList<>(Arrays.asList(
                System.getProperty("java.home") + "/bin/java",
                "-Xmx128m",
                "-cp",
                System.getProperty("java.class.path"),
                "-Dplateau.root=" + System.getProperty("plateau.root")));
        Collections.addAll(command, options);
        command.add(main.getName());
        return new ProcessBuilder(command).redirectErrorStream(true).start();
    }

    private static BufferedReader readerOf(Process process) {
        return new BufferedReader(new InputStreamReader(process.getInputStream(), StandardCharsets.UTF_8));
    }

    private static String outputOf(Process process) throws IOException {
        try (BufferedReader output = readerOf(process)) {
            return output.lines().collect(Collectors.joining("\n"));
        }
    }

    private static long count(String output, String words) {
        return Stream.of(output.split("\n"))
                .filter(line -> line.contains(words))
                .count();
    }
}
