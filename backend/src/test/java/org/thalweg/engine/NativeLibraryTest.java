package org.thalweg.engine;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.InputStream;
import java.lang.ref.WeakReference;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeutils.base.IntSerializer;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.apache.flink.util.ChildFirstClassLoader;
import org.apache.flink.util.function.ThrowingConsumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.thalweg.testing.Backend;
import org.thalweg.testing.Coordinator;
import org.thalweg.testing.Slot;

class NativeLibraryTest {
    @TempDir Path folder;

    @Test
    void namesAPlatformThatTheJarLacks() {
        assertThatThrownBy(() -> NativeLibrary.find(NativeLibrary.platform("FreeBSD", "riscv64")))
                .hasMessageContaining("freebsd-riscv64")
                .hasMessageContaining("make jar");
    }

    @ParameterizedTest
    @CsvSource({
        "Linux, amd64, linux-x86_64",
        "Linux, aarch64, linux-aarch64",
        "Mac OS X, x86_64, darwin-x86_64",
        "Mac OS X, aarch64, darwin-aarch64"
    })
    void looksWhereTheBuildPutsTheLibrary(String os, String architecture, String platform) {
        assertThat(NativeLibrary.platform(os, architecture)).isEqualTo(platform);
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void namesThePlatformWhoseGlibcIsTooOld() throws Exception {
        String platform = NativeLibrary.platform("Linux", System.getProperty("os.arch"));
        Path forNewerGlibc =
                Files.createDirectories(folder.resolve("org/thalweg/native/" + platform))
                        .resolve("libthalweg_jni.so");
        try (InputStream library = NativeLibrary.find(platform).openStream()) {
            String bytes = new String(library.readAllBytes(), ISO_8859_1);
            Files.writeString(forNewerGlibc, bytes.replace("GLIBC_2.", "GLIBC_9."), ISO_8859_1);
        }

        try (URLClassLoader job =
                classLoaderOf(folder.toUri().toURL(), locationOf(NativeLibrary.class))) {
            Method load = job.loadClass(NativeLibrary.class.getName()).getMethod("load");
            assertThatThrownBy(() -> load.invoke(null))
                    .cause()
                    .hasMessageContainingAll(platform, "GLIBC_9.", "make release");
        }
    }

    @Test
    void loadsThroughTheNextFolderAndLeavesNoFile() throws Exception {
        Path unusable = Files.createFile(folder.resolve("a-file"));
        Path usable = folder.resolve("usable");
        try (URLClassLoader job = jobClassLoader()) {
            job.loadClass(NativeLibrary.class.getName())
                    .getMethod("load", List.class)
                    .invoke(null, List.of(unusable, usable));
        }
        assertThat(usable).isEmptyDirectory();
    }

    @Test
    @Timeout(120)
    void jobsThatBringTheJarCanBeUnloaded() throws Exception {
        // What is set up once per JVM would hold on to the class loader of its first job.
        new Job().accept(folder);
        for (WeakReference<ClassLoader> job : List.of(runJob(), runJob())) {
            while (job.get() != null) {
                System.gc();
                Thread.sleep(10);
            }
        }
        new Job().accept(folder);
    }

    @SuppressWarnings("unchecked")
    private WeakReference<ClassLoader> runJob() throws Exception {
        try (URLClassLoader loader = jobClassLoader()) {
            Class<?> type = loader.loadClass(Job.class.getName());
            assertThat(type).isNotSameAs(Job.class);
            var job = (ThrowingConsumer<Path, Exception>) type.getConstructor().newInstance();
            AtomicReference<Throwable> failure = new AtomicReference<>();
            Thread task = new Thread(() -> ThrowingConsumer.unchecked(job).accept(folder));
            task.setUncaughtExceptionHandler((thread, thrown) -> failure.set(thrown));
            task.setContextClassLoader(loader);
            task.start();
            task.join();
            assertThat(failure.get()).isNull();
            return new WeakReference<>(loader);
        }
    }

    private static URLClassLoader jobClassLoader() {
        return classLoaderOf(locationOf(NativeLibrary.class), locationOf(NativeLibraryTest.class));
    }

    private static URLClassLoader classLoaderOf(URL... classes) {
        return new ChildFirstClassLoader(
                classes,
                NativeLibraryTest.class.getClassLoader(),
                new String[] {"java.", "org.apache.flink."},
                failure -> {});
    }

    private static URL locationOf(Class<?> type) {
        return type.getProtectionDomain().getCodeSource().getLocation();
    }

    /** Writes, checkpoints and restores, so that engine threads run and call back into Java. */
    public static final class Job implements ThrowingConsumer<Path, Exception> {
        @Override
        public void accept(Path folder) throws Exception {
            var descriptor = new ValueStateDescriptor<>("value", IntSerializer.INSTANCE);
            Coordinator coordinator = new Coordinator(folder);
            try (Slot slot = new Slot(Backend.THALWEG, folder)) {
                for (int attempt = 0; attempt < 2; attempt++) {
                    var backend =
                            slot.backend(IntSerializer.INSTANCE)
                                    .restoring(coordinator.latest())
                                    .open();
                    ValueState<Integer> state =
                            backend.getPartitionedState(
                                    VoidNamespace.INSTANCE,
                                    VoidNamespaceSerializer.INSTANCE,
                                    descriptor);
                    backend.setCurrentKey(1);
                    assertThat(state.value()).isEqualTo(attempt == 0 ? null : 7);
                    state.update(7);
                    coordinator.checkpoint(backend);
                    slot.dispose(backend);
                }
            }
        }
    }
}
