package dev.plateau;

import java.io.BufferedReader;
import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;

/**
 * Loads the native library: from {@code java.library.path} if that has a copy of the jar's, or else from the jar.
 *
 * <p>A library from the jar is written to a file that has already been unlinked, and loaded through {@code
 * /proc/self/fd}, so a process that is killed leaves nothing behind.
 *
 * <p>A JVM gives a library to only one class loader, but looks for native methods in that library's dependencies too.
 * So the runtime is loaded once for the process, and each class loader loads its own copy of an empty library that
 * depends on it. They all share one pool and one budget.
 */
final class NativeLibrary {
    private static final String FOLDER_PROPERTY = "plateau.tmpdir";
    private static final String LIBRARY = "libplateau_jni.so";
    private static final String GLUE = "libplateau_glue.so";

    /** The system property in which class loaders tell each other what is loaded. Being interned, it is their lock too. */
    private static final String LOADED = "dev.plateau.loaded";

    private final String resources = "dev/plateau/linux-" + architecture() + "/";
    private final Path folder = Paths.get(System.getProperty(FOLDER_PROPERTY, System.getProperty("java.io.tmpdir")));
    private final Set<String> loaded =
            new TreeSet<>(Arrays.asList(System.getProperty(LOADED, "").split(" ")));

    /** Why each file on the library path was passed over. */
    private final StringBuilder passedOver = new StringBuilder();

    private NativeLibrary() {}

    static void load() {
        synchronized (LOADED) {
            NativeLibrary library = new NativeLibrary();
            library.explainFailure("plateau-core", LIBRARY, library::loadRuntime);
        }
    }

    /** The glue of TensorFlow Java keeps the classes that it serves, so each class loader loads its own copy. */
    static void loadGlue() {
        synchronized (LOADED) {
            NativeLibrary library = new NativeLibrary();
            library.explainFailure("plateau-tensorflow2", GLUE, library::loadGlueOfSameBuild);
        }
    }

    private interface Loading {
        void run() throws IOException;
    }

    /** Unlike the class, its loader also finds what other modules carry. */
    static ClassLoader loader() {
        ClassLoader loader = NativeLibrary.class.getClassLoader();
        return loader == null ? ClassLoader.getSystemClassLoader() : loader;
    }

    static String architecture() {
        String name = System.getProperty("os.arch");
        return name.equals("amd64") ? "x86_64" : name;
    }

    private void loadRuntime() throws IOException {
        String build = readLine("build-id");
        if (loadFromLibraryPath(LIBRARY)) {
            loaded.add(build);
            return;
        }
        if (!loaded.contains(build)) {
            loadResource(LIBRARY);
            loaded.add(build);
        }
        loadResource("alias.so");
    }

    private void loadGlueOfSameBuild() throws IOException {
        if (!readLine("glue-build-id").equals(readLine("build-id"))) {
            throw new LinkageError(
                    "plateau-tensorflow2 and plateau-core are from different builds: take both from one");
        }
        if (!loadFromLibraryPath(GLUE)) {
            loadResource(GLUE);
        }
    }

    private String readLine(String name) throws IOException {
        try (BufferedReader text = new BufferedReader(new InputStreamReader(open(name), StandardCharsets.UTF_8))) {
            return text.readLine();
        }
    }

    private void explainFailure(String jar, String library, Loading loading) {
        if (!System.getProperty("os.name").equals("Linux") || loader().getResource(resources + library) == null) {
            throw new UnsatisfiedLinkError("this " + jar + " jar has no native library for "
                    + System.getProperty("os.name") + " on " + architecture());
        }
        try {
            loading.run();
        } catch (IOException e) {
            throw failure(
                    "cannot unpack Plateau's native library into " + folder + ": " + e
                            + ". If that folder is read-only or noexec, name another with -D" + FOLDER_PROPERTY
                            + "=FOLDER, or put the jar's " + resources + library + " on java.library.path",
                    e);
        } catch (UnsatisfiedLinkError e) {
            throw failure(
                    "the system refused Plateau's native library, which needs glibc 2.17 or later: " + e.getMessage(),
                    e);
        } finally {
            System.setProperty(LOADED, String.join(" ", loaded).trim());
        }
    }

    private Error failure(String message, Throwable cause) {
        Error error = new UnsatisfiedLinkError(message + passedOver);
        error.initCause(cause);
        return error;
    }

    private boolean loadFromLibraryPath(String name) {
        for (String entry : System.getProperty("java.library.path", "").split(File.pathSeparator)) {
            File file = new File(entry.isEmpty() ? "." : entry, name).getAbsoluteFile();
            if (!file.isFile()) {
                continue;
            }
            try {
                // The library of another build could crash the JVM.
                if (checksum(open(name)) != checksum(new FileInputStream(file))) {
                    throw new IOException("it is not the library of this jar");
                }
                System.load(file.getPath());
                return true;
            } catch (IOException | UnsatisfiedLinkError e) {
                passedOver.append(". " + file + " was not used: " + e.getMessage());
            }
        }
        return false;
    }

    private static long checksum(InputStream source) throws IOException {
        try (CheckedInputStream checked = new CheckedInputStream(source, new CRC32())) {
            checked.skip(Long.MAX_VALUE);
            return checked.getChecksum().getValue();
        }
    }

    private InputStream open(String name) throws IOException {
        InputStream stream = loader().getResourceAsStream(resources + name);
        if (stream == null) {
            throw new IOException("the jar lacks " + resources + name);
        }
        return stream;
    }

    private void loadResource(String name) throws IOException {
        List<OutputStream> files = new ArrayList<>();
        try (InputStream source = open(name)) {
            // The dynamic linker caches libraries by path, so reusing a descriptor number would give back an earlier
            // library. Files are therefore opened, and kept open, until one gets a number that has not been used.
            Path descriptor;
            OutputStream file;
            do {
                Path path = Files.createTempFile(folder, "plateau", ".so");
                try {
                    file = new FileOutputStream(path.toFile());
                    files.add(file);
                    if (path.toFile().setExecutable(true) && !Files.isExecutable(path)) {
                        throw new IOException("files there cannot be executed");
                    }
                } finally {
                    Files.delete(path);
                }
                descriptor = descriptorOf(path);
            } while (!loaded.add(descriptor.getFileName().toString()));

            byte[] piece = new byte[1 << 16];
            for (int size = source.read(piece); size >= 0; size = source.read(piece)) {
                file.write(piece, 0, size);
            }
            System.load(descriptor.toString());
        } finally {
            for (OutputStream file : files) {
                file.close();
            }
        }
    }

    private static Path descriptorOf(Path unlinked) throws IOException {
        try (DirectoryStream<Path> descriptors = Files.newDirectoryStream(Paths.get("/proc/self/fd"))) {
            for (Path descriptor : descriptors) {
                if (targetOf(descriptor).contains(unlinked.getFileName().toString())) {
                    return descriptor;
                }
            }
        }
        throw new IOException("/proc/self/fd does not list " + unlinked);
    }

    private static String targetOf(Path descriptor) {
        try {
            return Files.readSymbolicLink(descriptor).toString();
        } catch (IOException closedByAnotherThread) {
            return "";
        }
    }
}
