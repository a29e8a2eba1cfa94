package org.thalweg.scenario;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.FutureTask;
import javax.tools.ToolProvider;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.State;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeutils.base.IntSerializer;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.InternalPriorityQueue;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.streaming.api.operators.TimerHeapInternalTimer;
import org.apache.flink.streaming.api.operators.TimerSerializer;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.thalweg.testing.Backend;
import org.thalweg.testing.Coordinator;
import org.thalweg.testing.Slot;

/** Serializers are the user's code: not thread-safe, and found only by the job's class loader. */
@Timeout(120)
class UserSerializerTest {
    private static final int KEYS = 3000;
    private static final String TEXT = "x".repeat(1000);

    @TempDir private Path folder;

    @ParameterizedTest
    @EnumSource(Snapshot.class)
    void otherThreadsGetDuplicatesAndEngineThreadsNothing(Snapshot form) throws Exception {
        ConfinedSerializer.USERS.clear();
        try (Slot slot = new Slot(Backend.THALWEG, folder, 8, new Configuration())) {
            AbstractKeyedStateBackend<String> backend =
                    slot.backend(new ConfinedSerializer()).open();
            var timers = timers(backend);
            write(backend, timers, "expired");
            slot.clock().advance(600);
            write(backend, timers, "live");
            slot.clock().advance(600);

            Coordinator.Pending pending =
                    new Coordinator(folder).trigger(form.type, List.of(backend));
            FutureTask<List<KeyedStateHandle>> upload = new FutureTask<>(pending::acknowledge);
            Thread uploader = new Thread(upload, "uploader");
            uploader.start();
            write(backend, timers, "late");
            List<KeyedStateHandle> snapshot = upload.get();
            slot.dispose(backend);

            backend = slot.backend(new ConfinedSerializer()).restoring(snapshot).open();
            backend.setCurrentKey("key 7");
            assertThat(list(backend).get()).containsExactly("live" + TEXT);
            assertThat(map(backend).get("live")).isEqualTo(TEXT);
            assertThat(map(backend).contains("late")).isFalse();
            assertThat(timers(backend).size()).isEqualTo(2 * KEYS);
            assertThat(ConfinedSerializer.USERS).isSubsetOf(Thread.currentThread(), uploader);
        }
    }

    @ParameterizedTest
    @EnumSource(Snapshot.class)
    void typesAreFoundThroughTheClassLoaderOfTheRestoringJob(Snapshot form) throws Exception {
        Path source =
                Files.writeString(
                        folder.resolve("Order.java"), "public class Order { public long price; }");
        assertThat(
                        ToolProvider.getSystemJavaCompiler()
                                .run(null, null, null, "-proc:none", source.toString()))
                .isZero();
        URL[] job = {folder.toUri().toURL()};
        try (Slot slot = new Slot(Backend.THALWEG, folder);
                URLClassLoader firstJob = new URLClassLoader(job);
                URLClassLoader secondJob = new URLClassLoader(job)) {
            Object order = firstJob.loadClass("Order").getConstructor().newInstance();
            order.getClass().getField("price").setLong(order, 42);
            AbstractKeyedStateBackend<Integer> first = open(slot, firstJob, List.of());
            orders(first, firstJob).update(order);
            List<KeyedStateHandle> snapshot = form.take(first, folder);

            Object restored = orders(open(slot, secondJob, snapshot), secondJob).value();

            assertThat(restored.getClass().getClassLoader()).isSameAs(secondJob);
            assertThat(restored).hasFieldOrPropertyWithValue("price", 42L);
        }
    }

    private static void write(
            AbstractKeyedStateBackend<String> backend,
            InternalPriorityQueue<TimerHeapInternalTimer<String, String>> timers,
            String label)
            throws Exception {
        for (int key = 0; key < KEYS; key++) {
            backend.setCurrentKey("key " + key);
            list(backend).add(label + TEXT);
            map(backend).put(label, TEXT);
            state(backend, new ValueStateDescriptor<>("value", new ConfinedSerializer()))
                    .update(label);
            timers.add(new TimerHeapInternalTimer<>(key, "key " + key, label));
        }
    }

    private static ListState<String> list(AbstractKeyedStateBackend<String> backend)
            throws Exception {
        return state(backend, new ListStateDescriptor<>("list", new ConfinedSerializer()));
    }

    private static MapState<String, String> map(AbstractKeyedStateBackend<String> backend)
            throws Exception {
        return state(
                backend,
                new MapStateDescriptor<>(
                        "map", new ConfinedSerializer(), new ConfinedSerializer()));
    }

    /** Cleaning a savepoint of expired entries is what needs serializers off the task's thread. */
    private static <S extends State> S state(
            AbstractKeyedStateBackend<String> backend, StateDescriptor<S, ?> descriptor)
            throws Exception {
        descriptor.enableTimeToLive(
                StateTtlConfig.newBuilder(Duration.ofSeconds(1)).cleanupFullSnapshot().build());
        return backend.getPartitionedState("window", new ConfinedSerializer(), descriptor);
    }

    private static InternalPriorityQueue<TimerHeapInternalTimer<String, String>> timers(
            AbstractKeyedStateBackend<String> backend) {
        return backend.create(
                "timers",
                new TimerSerializer<>(backend.getKeySerializer(), new ConfinedSerializer()));
    }

    private static AbstractKeyedStateBackend<Integer> open(
            Slot slot, ClassLoader job, List<KeyedStateHandle> snapshot) throws Exception {
        return slot.backend(IntSerializer.INSTANCE)
                .environment(task -> task.setUserCodeClassLoader(job))
                .restoring(snapshot)
                .open();
    }

    @SuppressWarnings("unchecked")
    private static ValueState<Object> orders(
            AbstractKeyedStateBackend<Integer> backend, ClassLoader job) throws Exception {
        backend.setCurrentKey(1);
        return States.open(
                backend,
                new ValueStateDescriptor<>("orders", (Class<Object>) job.loadClass("Order")));
    }
}
