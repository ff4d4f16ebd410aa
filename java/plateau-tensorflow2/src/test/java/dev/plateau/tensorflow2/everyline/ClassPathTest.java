package dev.plateau.tensorflow2.everyline;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ClassPathTest {
    private static final String[] LIBRARIES = {
        "libjnitensorflow.so", "libtensorflow_cc.so.2", "libtensorflow_framework.so.2"
    };

    /** The jar only has the names of TensorFlow's. {@code java/check-long} tries the real one. */
    @ParameterizedTest
    @ValueSource(strings = {"", "-gpu"})
    void plateauRunsAndSaysSoEvenIfTensorFlowComesFirst(String build, @TempDir Path folder, @TempDir Path cache)
            throws IOException {
        String platform = System.getProperty("os.arch").equals("amd64") ? "linux-x86_64" : "linux-arm64";
        Path natives = folder.resolve("natives.jar");
        try (ZipOutputStream jar = new ZipOutputStream(Files.newOutputStream(natives))) {
            for (String library : LIBRARIES) {
                jar.putNextEntry(new ZipEntry("org/tensorflow/internal/c_api/" + platform + build + "/" + library));
            }
        }
        String output = Jvm.run(Ranker.class, cache, natives + ":" + Jvm.CLASS_PATH);
        assertTrue(output.matches(".*\n.*runs on Plateau.*natives.jar.*\n\\S*plateau\\S* answers 0.762.*"), output);
        try (Stream<Path> unpacked = Files.walk(cache)) {
            assertEquals(
                    0,
                    unpacked.filter(file -> file.toString().endsWith(".so.2")).count());
        }
    }
}
