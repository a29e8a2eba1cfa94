package org.thalweg;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.condition.OS.LINUX;

import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.AbstractList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.typeutils.base.IntSerializer;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.StateBackendLoader;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.io.TempDir;
import org.thalweg.engine.Budget;
import org.thalweg.testing.Backend;
import org.thalweg.testing.Coordinator;
import org.thalweg.testing.Slot;

class BackendLifecycleTest {
    @TempDir Path folder;

    @Test
    void theShortNameSelectsTheBackend() throws Exception {
        Configuration config = Configuration.fromMap(Map.of("state.backend.type", "thalweg"));
        assertThat(
                        StateBackendLoader.loadStateBackendFromConfig(
                                config, getClass().getClassLoader(), null))
                .isInstanceOf(ThalwegStateBackend.class);
    }

    @Test
    void theStoresOfASlotShareItsManagedMemory() throws Exception {
        assertThat(budgetsOfTwoStores(Map.of()))
                .satisfies(both -> assertThat(both.get(0)).isSameAs(both.get(1)))
                .allMatch(budget -> budget.limitBytes() == 48 << 20);
    }

    @Test
    void aFixedSizeReplacesManagedMemory() throws Exception {
        assertThat(budgetsOfTwoStores(Map.of("state.backend.rocksdb.memory.fixed-per-slot", "9mb")))
                .satisfies(both -> assertThat(both.get(0)).isSameAs(both.get(1)))
                .allMatch(budget -> budget.limitBytes() == 9 << 20);
    }

    @Test
    void withoutManagedMemoryEachStoreHasGeminisTwoSizes() throws Exception {
        Map<String, String> settings =
                Map.of(
                        "state.backend.gemini.memory.managed", "false",
                        "state.backend.gemini.total.writebuffer.size", "8mb",
                        "state.backend.gemini.offheap.size", "3mb");
        assertThat(budgetsOfTwoStores(settings))
                .doesNotHaveDuplicates()
                .allMatch(budget -> budget.limitBytes() == 11 << 20);
    }

    @Test
    void whatIsUsedAfterDisposeThrows() throws Exception {
        try (Slot slot = new Slot(Backend.THALWEG, folder)) {
            var backend = slot.backend(IntSerializer.INSTANCE).open();
            MapState<Integer, byte[]> map = fill(backend);
            Iterator<Map.Entry<Integer, byte[]>> entries = map.iterator();
            Map.Entry<Integer, byte[]> entry = entries.next();
            Iterator<Integer> keys = backend.getKeys("map", VoidNamespace.INSTANCE).iterator();
            slot.dispose(backend);
            slot.dispose(backend);

            assertThatThrownBy(() -> map.get(1)).isInstanceOf(CancellationException.class);
            assertThatThrownBy(map::clear).isInstanceOf(CancellationException.class);
            assertThatThrownBy(entries::remove).isInstanceOf(CancellationException.class);
            assertThatThrownBy(keys::next).isInstanceOf(CancellationException.class);
            assertThatThrownBy(() -> entry.setValue(new byte[1 << 20]))
                    .isInstanceOf(CancellationException.class);
            assertThat(slot.localFolder()).isDirectoryNotContaining("glob:**thalweg*");
        }
    }

    /** As with PyFlink, whose requests may be under way when a task is cancelled. */
    @Test
    void disposeWaitsForAnOperationOfAnotherThread() throws Exception {
        try (Slot slot = new Slot(Backend.THALWEG, folder)) {
            var backend = slot.backend(IntSerializer.INSTANCE).open();
            ListState<Integer> list =
                    backend.getPartitionedState(
                            VoidNamespace.INSTANCE,
                            VoidNamespaceSerializer.INSTANCE,
                            new ListStateDescriptor<>("list", IntSerializer.INSTANCE));
            backend.setCurrentKey(1);
            Thread disposing = Thread.currentThread();
            CompletableFuture<Void> started = new CompletableFuture<>();
            AtomicBoolean disposed = new AtomicBoolean();
            AtomicBoolean overtaken = new AtomicBoolean();
            List<Integer> slow =
                    new AbstractList<>() {
                        @Override
                        public Integer get(int index) {
                            started.complete(null);
                            while (!disposed.get() && !isWaitingForUsers(disposing)) {
                                Thread.onSpinWait();
                            }
                            overtaken.set(disposed.get());
                            return index;
                        }

                        @Override
                        public int size() {
                            return 1;
                        }
                    };
            FutureTask<Void> request =
                    new FutureTask<>(
                            () -> {
                                list.add(0);
                                list.update(slow);
                                return null;
                            });
            new Thread(request).start();
            started.get();

            slot.dispose(backend);
            disposed.set(true);

            assertThatThrownBy(request::get).hasCauseInstanceOf(CancellationException.class);
            assertThat(overtaken).isFalse();
        }
    }

    private static boolean isWaitingForUsers(Thread thread) {
        return Arrays.stream(thread.getStackTrace())
                .anyMatch(frame -> frame.getMethodName().equals("parkNanos"));
    }

    @Test
    @EnabledOnOs(LINUX)
    void twoHundredRestartsLeaveNothing() throws Exception {
        Coordinator coordinator = new Coordinator(folder);
        try (Slot slot = new Slot(Backend.THALWEG, folder, 16, new Configuration())) {
            restart(slot, coordinator, 20);
            int files = new File("/proc/self/fd").list().length;
            int classes = ManagementFactory.getClassLoadingMXBean().getLoadedClassCount();
            long nativeKibibytes = residentOutsideHeap();

            restart(slot, coordinator, 200);

            assertThat(slot.localFolder()).isDirectoryNotContaining("glob:**thalweg*");
            assertThat(engineThreads()).isZero();
            // The JVM opens files and loads classes of its own, but not once per restart.
            assertThat(new File("/proc/self/fd").list().length).isLessThan(files + 20);
            assertThat(ManagementFactory.getClassLoadingMXBean().getLoadedClassCount())
                    .isLessThan(classes + 150);
            // Each attempt holds a megabyte of state; the JIT takes some tens.
            assertThat(residentOutsideHeap()).isLessThan(nativeKibibytes + (100 << 10));
        }
    }

    private static void restart(Slot slot, Coordinator coordinator, int times) throws Exception {
        for (int attempt = 0; attempt < times; attempt++) {
            var backend =
                    slot.backend(IntSerializer.INSTANCE).restoring(coordinator.latest()).open();
            fill(backend);
            if (attempt % 10 == 0) {
                coordinator.checkpoint(backend);
                assertThat(engineThreads()).isPositive();
            }
            // Left open, as by a task that fails.
            assertThat(backend.getKeys("map", VoidNamespace.INSTANCE).iterator()).hasNext();
            backend.close();
            slot.dispose(backend);
        }
    }

    private static MapState<Integer, byte[]> fill(AbstractKeyedStateBackend<Integer> backend)
            throws Exception {
        MapState<Integer, byte[]> map =
                backend.getPartitionedState(
                        VoidNamespace.INSTANCE,
                        VoidNamespaceSerializer.INSTANCE,
                        new MapStateDescriptor<>(
                                "map",
                                IntSerializer.INSTANCE,
                                BytePrimitiveArraySerializer.INSTANCE));
        for (int key = 0; key < 1000; key++) {
            backend.setCurrentKey(key);
            map.put(key, new byte[1000]);
        }
        return map;
    }

    private List<Budget> budgetsOfTwoStores(Map<String, String> settings) throws Exception {
        try (Slot slot = new Slot(Backend.THALWEG, folder, 48, Configuration.fromMap(settings))) {
            return List.of(budgetOfNewStore(slot), budgetOfNewStore(slot));
        }
    }

    private static Budget budgetOfNewStore(Slot slot) throws Exception {
        return ((ThalwegKeyedStateBackend<?>) slot.backend(IntSerializer.INSTANCE).open()).budget();
    }

    private static int engineThreads() {
        int count = 0;
        for (File thread : new File("/proc/self/task").listFiles()) {
            try {
                count +=
                        Files.readString(thread.toPath().resolve("comm")).startsWith("thalweg")
                                ? 1
                                : 0;
            } catch (IOException ended) {
                // It ended after it was listed.
            }
        }
        return count;
    }

    /** In KiB. With compressed pointers, the heap and little else lies below 32 GiB. */
    private static long residentOutsideHeap() throws IOException {
        long kibibytes = 0;
        boolean outside = false;
        for (String line : Files.readAllLines(Path.of("/proc/self/smaps"))) {
            if (line.matches("[0-9a-f]+-[0-9a-f]+ .*")) {
                long start = Long.parseUnsignedLong(line.substring(0, line.indexOf('-')), 16);
                outside = start >= 32L << 30;
            } else if (outside && line.startsWith("Rss:")) {
                kibibytes += Long.parseLong(line.replaceAll("\\D", ""));
            }
        }
        return kibibytes;
    }
}
