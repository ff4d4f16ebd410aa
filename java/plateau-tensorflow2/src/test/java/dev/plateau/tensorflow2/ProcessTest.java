package dev.plateau.tensorflow2;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.plateau.MemoryMXBean;
import dev.plateau.Plateau;
import dev.plateau.tensorflow2.everyline.Jvm;
import dev.plateau.tensorflow2.everyline.Ranker;
import java.io.IOException;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.tensorflow.Graph;
import org.tensorflow.Operand;
import org.tensorflow.SavedModelBundle;
import org.tensorflow.ndarray.NdArrays;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TFloat32;
import org.tensorflow.types.TString;

/** What shows only in a JVM of its own. */
class ProcessTest {
    private static final int FLOATS_IN_4_MIB = 1 << 20;

    @TempDir
    Path folder;

    /** Forgets 1.2 GiB of one kind of thing. That is past the size at which JavaCPP would collect. */
    static final class Wasteful {
        public static void main(String[] args) {
            MemoryMXBean bean = Plateau.memory();
            Runnable waste = wasteOf(System.getProperty("kind"));
            long most = 0;
            for (int i = 0; i < 300; i++) {
                waste.run();
                most = Math.max(most, Math.max(bean.getUsedBytes(), bean.getNativeTensorBytes()));
            }
            long full = ManagementFactory.getGarbageCollectorMXBeans().stream()
                    .filter(collector -> collector.getName().contains("Old"))
                    .mapToLong(GarbageCollectorMXBean::getCollectionCount)
                    .sum();
            System.out.println("most " + (most >> 20) + ", bounded " + (most < 640 << 20) + ", full " + full);
        }

        private static Runnable wasteOf(String kind) {
            TFloat32 large = TFloat32.tensorOf(Shape.of(FLOATS_IN_4_MIB));
            switch (kind) {
                case "results":
                    SavedModelBundle model = Ranker.load();
                    return () -> model.session()
                            .runner()
                            .feed(Ranker.PRICE, large)
                            .fetch(Ranker.PRICE)
                            .run();
                case "eager values":
                    Ops eager = Ops.create();
                    Operand<TFloat32> value = eager.constantOf(large);
                    return () -> eager.math.neg(value);
                case "strings":
                    byte[] text = new byte[4 << 20];
                    return () -> TString.tensorOfBytes(NdArrays.scalarOfObject(text));
                case "graphs":
                    return () -> Ops.create(new Graph()).constantOf(large);
                default:
                    throw new IllegalArgumentException(kind);
            }
        }
    }

    static final class Forgetful {
        public static void main(String[] args) throws InterruptedException {
            for (int i = 0; i < 4; i++) {
                Ranker.load();
            }
            // TensorFlow Java itself holds on to the newest graph, until another is made.
            new Graph().close();
            for (int i = 0; i < 600 && Plateau.memory().getUsedBytes() > 0; i++) {
                System.gc();
                Thread.sleep(50);
            }
            Thread.sleep(100); // For the warning.
            System.out.println("left " + Plateau.memory().getUsedBytes());
        }
    }

    /** Keeps more than JavaCPP lets a process with this heap have. */
    static final class Large {
        public static void main(String[] args) throws InterruptedException {
            List<TFloat32> kept = new ArrayList<>();
            for (int i = 0; i < 40; i++) {
                kept.add(TFloat32.tensorOf(Shape.of(FLOATS_IN_4_MIB)));
                for (int at = 0; at < FLOATS_IN_4_MIB; at += 1024) {
                    kept.get(i).setFloat(1, at);
                }
            }
            Thread.sleep(50);
            Ranker.main(args);
            kept.forEach(TFloat32::close);
        }
    }

    static final class Host {
        public static void main(String[] args) throws Exception {
            List<URL> jars = new ArrayList<>();
            for (String entry : Jvm.CLASS_PATH.split(":")) {
                jars.add(Path.of(entry).toUri().toURL());
            }
            Plateau.setMemoryLimit(1 << 30);
            for (int i = 0; i < 2; i++) {
                ClassLoader loader = new URLClassLoader(jars.toArray(new URL[0]), ClassLoader.getPlatformClassLoader());
                loader.loadClass(Ranker.class.getName())
                        .getMethod("main", String[].class)
                        .invoke(null, (Object) args);
            }
            System.out.println("shared " + (Plateau.memory().getPeakBytes() > 0));
            Runtime.getRuntime().halt(0);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"results", "eager values", "strings", "graphs"})
    void whatIsNeverClosedNeitherPilesUpNorCausesAFullCollection(String kind) throws IOException {
        String output = Jvm.run(Wasteful.class, folder, Jvm.CLASS_PATH, "-XX:+UseG1GC", "-Dkind=" + kind);
        assertTrue(output.contains("bounded true, full 0"), output);
    }

    @Test
    void forgottenBundlesAreFreedWithOneWarning() throws IOException {
        String output = Jvm.run(Forgetful.class, folder, Jvm.CLASS_PATH);
        assertTrue(output.endsWith("left 0") && output.contains("Forgetful.main"), output);
        assertEquals(2, output.split("was never closed").length, output);
    }

    @Test
    void plateausMemoryDoesNotCountAgainstJavaCppsLimit() throws IOException {
        String output = Jvm.run(Large.class, folder, Jvm.CLASS_PATH, "-Xmx32m");
        assertTrue(output.contains("answers 0.762"), output);
    }

    @Test
    void classLoadersShareOneRuntimeAndLeaveNoLibraryBehind() throws IOException {
        String output = Jvm.run(Host.class, folder, Jvm.CLASS_PATH);
        assertTrue(output.matches("(\\S*plateau\\S* answers 0.762\\d*\n){2}shared true"), output);
        try (Stream<Path> files = Files.walk(folder)) {
            assertEquals(
                    0, files.filter(file -> file.toFile().length() > 32 << 10).count());
        }
    }

    @Test
    void aFailureToLoadNamesItsCause() throws IOException {
        String output = Jvm.run(Ranker.class, folder, Jvm.CLASS_PATH, "-Dplateau.tmpdir=" + folder.resolve("absent"));
        assertTrue(output.contains("UnsatisfiedLinkError: cannot unpack Plateau's native library into"), output);
    }
}
