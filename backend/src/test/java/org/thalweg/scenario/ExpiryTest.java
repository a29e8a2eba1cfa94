package org.thalweg.scenario;

import static org.assertj.core.api.Assertions.assertThat;
import static org.thalweg.scenario.States.bytes;
import static org.thalweg.scenario.States.expiring;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import org.apache.flink.api.common.typeutils.base.IntSerializer;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.testutils.CommonTestUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.thalweg.testing.Backend;
import org.thalweg.testing.Coordinator;
import org.thalweg.testing.Folders;
import org.thalweg.testing.Slot;

/** Expired state leaves the disk and the checkpoints of a job that gets no more input. */
@Timeout(120)
class ExpiryTest {
    private static final int ENTRIES = 24_000;
    private static final int ENTRY_BYTES = 1000;
    private static final long WRITTEN_BYTES = (long) ENTRIES * ENTRY_BYTES;
    private static final int SURVIVORS = 200;

    @TempDir private Path folder;

    enum Kind {
        VALUE,
        MAP,
        LIST
    }

    @ParameterizedTest
    @EnumSource(Kind.class)
    void nineTenthsLeaveAndTheRestStays(Kind kind) throws Exception {
        Duration ttl = Duration.ofSeconds(8);
        try (Slot slot = new Slot(Backend.THALWEG, folder, 8, new Configuration())) {
            Coordinator coordinator = new Coordinator(folder);
            AbstractKeyedStateBackend<Integer> backend =
                    slot.backend(IntSerializer.INSTANCE).open();
            States.fill(backend, States.value("lasting"), SURVIVORS);
            write(backend, kind, ttl, 0, ENTRIES);
            slot.clock().advance(ttl.toMillis() / 2);
            write(backend, kind, ttl, ENTRIES, ENTRIES + SURVIVORS);
            coordinator.checkpoint(backend);
            assertThat(Folders.bytes(slot.localFolder())).isGreaterThan(WRITTEN_BYTES);
            assertThat(Folders.bytes(coordinator.checkpointFolder())).isGreaterThan(WRITTEN_BYTES);

            slot.clock().advance(ttl.toMillis() * 3 / 4);
            // A manual clock reaches the engine only with a call.
            coordinator.checkpoint(backend);
            awaitNineTenthsGone(slot, coordinator, backend);

            slot.dispose(backend);
            backend = slot.backend(IntSerializer.INSTANCE).restoring(coordinator.latest()).open();
            States.assertFilled(backend, States.value("lasting"), SURVIVORS);
            for (int entry = ENTRIES; entry < ENTRIES + SURVIVORS; entry++) {
                assertThat(readRow(backend, kind, ttl, entry))
                        .containsExactly(bytes(entry, ENTRY_BYTES));
            }
        }
    }

    @Test
    void theSystemClockNeedsNoCallAtAll() throws Exception {
        try (Slot slot = new Slot(Backend.THALWEG, folder, 8, new Configuration())) {
            Coordinator coordinator = new Coordinator(folder);
            AbstractKeyedStateBackend<Integer> backend =
                    slot.backend(IntSerializer.INSTANCE).systemTime().open();
            write(backend, Kind.VALUE, Duration.ofSeconds(2), 0, ENTRIES);
            coordinator.checkpoint(backend);
            awaitNineTenthsGone(slot, coordinator, backend);
        }
    }

    private static void awaitNineTenthsGone(
            Slot slot, Coordinator coordinator, AbstractKeyedStateBackend<?> backend)
            throws Exception {
        CommonTestUtils.waitUntilCondition(
                () -> Folders.bytes(slot.localFolder()) < WRITTEN_BYTES / 10);
        CommonTestUtils.waitUntilCondition(
                () -> {
                    coordinator.checkpoint(backend);
                    return Folders.bytes(coordinator.checkpointFolder()) < WRITTEN_BYTES / 10;
                });
    }

    /** Maps and lists have few keys, so that their survivors share rows with expired entries. */
    private static int key(Kind kind, int entry) {
        return kind == Kind.VALUE ? entry : entry % SURVIVORS;
    }

    private static void write(
            AbstractKeyedStateBackend<Integer> backend, Kind kind, Duration ttl, int from, int to)
            throws Exception {
        var value = expiring(States.value("state"), ttl);
        var map = expiring(States.map("state"), ttl);
        var list = expiring(States.list("state"), ttl);
        for (int entry = from; entry < to; entry++) {
            backend.setCurrentKey(key(kind, entry));
            switch (kind) {
                case VALUE -> States.open(backend, value).update(bytes(entry, ENTRY_BYTES));
                case MAP -> States.open(backend, map).put(entry, bytes(entry, ENTRY_BYTES));
                case LIST -> States.open(backend, list).add(bytes(entry, ENTRY_BYTES));
            }
        }
    }

    private static Iterable<byte[]> readRow(
            AbstractKeyedStateBackend<Integer> backend, Kind kind, Duration ttl, int entry)
            throws Exception {
        backend.setCurrentKey(key(kind, entry));
        return switch (kind) {
            case VALUE ->
                    Collections.singletonList(
                            States.open(backend, expiring(States.value("state"), ttl)).value());
            case MAP -> States.open(backend, expiring(States.map("state"), ttl)).values();
            case LIST -> States.open(backend, expiring(States.list("state"), ttl)).get();
        };
    }
}
