package org.thalweg.engine;

import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.apache.flink.util.FileUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.thalweg.ThalwegOptions;

/**
 * Loads the engine from the jar, once per class loader.
 *
 * <p>The JVM binds a library file to one class loader, so each gets a copy under a new name. The
 * copy is deleted as soon as it is mapped, and nothing is left if the process is killed later.
 */
public final class NativeLibrary {
    private static final Logger LOG = LoggerFactory.getLogger(NativeLibrary.class);
    private static final String FILE_NAME = System.mapLibraryName("thalweg_jni");

    private static volatile boolean loaded;

    private NativeLibrary() {}

    /** Loads the library through the JVM's temporary folder, unless it is loaded. */
    public static void load() {
        load(Collections.emptyList());
    }

    /**
     * Loads the library through the first folder that allows it; the JVM's temporary one is last.
     */
    public static void load(List<Path> folders) {
        if (!loaded) {
            loadOnce(folders);
        }
    }

    private static synchronized void loadOnce(List<Path> preferred) {
        if (loaded) {
            return;
        }
        String platform =
                platform(System.getProperty("os.name", ""), System.getProperty("os.arch", ""));
        URL library = find(platform);
        Set<Path> folders = new LinkedHashSet<>(preferred);
        folders.add(Paths.get(System.getProperty("java.io.tmpdir")));
        List<String> failures = new ArrayList<>();
        for (Path folder : folders) {
            try {
                loadThrough(folder, library);
            } catch (IOException | UnsatisfiedLinkError e) {
                failures.add(folder + ": " + e);
                continue;
            }
            EngineLog.connect();
            loaded = true;
            LOG.info("Loaded Thalweg's engine from {}.", library);
            return;
        }
        throw new EngineException(
                "Thalweg could not load its native library for "
                        + platform
                        + ". It needs one folder that is writable and not mounted noexec: set "
                        + ThalwegOptions.NATIVE_LIBRARY_DIR.key()
                        + " to such a folder (outside Flink, java.io.tmpdir). On Linux, a jar from"
                        + " `make release` needs glibc 2.17 or newer, so not Alpine's musl, and one"
                        + " from `make jar` the glibc that it was built with. Tried "
                        + String.join("; ", failures));
    }

    static URL find(String platform) {
        URL library =
                NativeLibrary.class.getResource(
                        "/org/thalweg/native/" + platform + "/" + FILE_NAME);
        if (library == null) {
            throw new EngineException(
                    "This Thalweg jar has no native library for "
                            + platform
                            + ". Run `make jar` in Thalweg's source on this platform to build one.");
        }
        return library;
    }

    /** The platform as {@code uname -sm} gives it, which is how the build names it. */
    static String platform(String osName, String architecture) {
        String os = osName.startsWith("Mac") ? "darwin" : osName.toLowerCase(Locale.ROOT);
        return os + "-" + (architecture.equals("amd64") ? "x86_64" : architecture);
    }

    private static void loadThrough(Path folder, URL library) throws IOException {
        Files.createDirectories(folder);
        Path privateFolder = Files.createTempDirectory(folder, "thalweg-library-");
        Path copy = privateFolder.resolve(FILE_NAME).toAbsolutePath();
        try (InputStream bytes = library.openStream()) {
            Files.copy(bytes, copy);
            System.load(copy.toString());
        } finally {
            FileUtils.deleteDirectoryQuietly(privateFolder.toFile());
        }
    }
}
