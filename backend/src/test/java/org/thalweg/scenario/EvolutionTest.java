package org.thalweg.scenario;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertIterableEquals;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.api.common.serialization.SerializerConfigImpl;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.State;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.IntSerializer;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.api.java.typeutils.runtime.kryo.KryoSerializer;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.StateSerializerProvider;
import org.apache.flink.runtime.state.ttl.TtlStateFactory.TtlSerializer;
import org.apache.flink.runtime.testutils.statemigration.TestType;
import org.apache.flink.util.StateMigrationException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.thalweg.testing.Backend;
import org.thalweg.testing.Slot;

/** States of each shape, together larger than memory, change their serializer or their TTL. */
@Timeout(300)
class EvolutionTest {
    private static final int KEYS = 1500;
    private static final Duration TTL = Duration.ofHours(1);
    private static final TypeSerializer<TestType> OLD = new TestType.V1TestTypeSerializer();
    private static final TypeSerializer<TestType> NEW = new TestType.V2TestTypeSerializer();

    @TempDir private Path folder;
    private Slot slot;

    private void open(Backend backend) throws Exception {
        slot = new Slot(backend, folder, 4, new Configuration());
    }

    @AfterEach
    void close() throws Exception {
        slot.close();
    }

    @ParameterizedTest
    @EnumSource(Snapshot.class)
    void aNewSerializerReadsEverythingThenAndAfterTheNextRestore(Snapshot form) throws Exception {
        open(Backend.THALWEG);
        var old = new Attempt(List.of(), OLD, true).fill().stop(form);

        var migrated = new Attempt(old, NEW, true).assertFilled().stop(form);

        new Attempt(migrated, NEW, true).assertFilled();
        new Attempt(old, OLD, true).assertFilled();
    }

    @ParameterizedTest(name = "{0} to TTL {1}")
    @CsvSource({"THALWEG, true", "THALWEG, false", "ROCKSDB, true", "ROCKSDB, false"})
    void ttlIsSwitchedWhereFlinkAllowsIt(Backend backend, boolean ttl) throws Exception {
        open(backend);
        var kryo = new KryoSerializer<>(TestType.class, new SerializerConfigImpl());
        var before = new Attempt(List.of(), kryo, !ttl).fill().stop(Snapshot.CHECKPOINT);
        if (!flinkSwitchesTtl()) {
            assertThatThrownBy(() -> new Attempt(before, kryo, ttl))
                    .isInstanceOf(StateMigrationException.class);
            return;
        }
        long half = TTL.toMillis() / 2;
        slot.clock().advance(half);
        var switched = new Attempt(before, kryo, ttl).assertFilled().stop(Snapshot.CHECKPOINT);

        // A new TTL counts from the switch, and an old one no longer counts.
        slot.clock().advance(2 * half - 1);
        Attempt last = new Attempt(switched, kryo, ttl).assertFilled();
        slot.clock().advance(1);
        if (ttl) {
            last.assertExpired();
        } else {
            last.assertFilled();
        }
    }

    @SuppressWarnings({"unchecked", "rawtypes"})
    private static boolean flinkSwitchesTtl() {
        TypeSerializer<Object> plain = (TypeSerializer) IntSerializer.INSTANCE;
        TypeSerializer<Object> withTtl = new TtlSerializer(LongSerializer.INSTANCE, plain);
        return StateSerializerProvider.fromPreviousSerializerSnapshot(plain.snapshotConfiguration())
                .registerNewSerializerForRestoredState(withTtl)
                .isCompatibleAfterMigration();
    }

    private static List<TestType> elements(int key) {
        // Short elements share a cell.
        String text = Integer.toHexString(key + 4096).repeat(key % 16 == 0 ? 1 : 250);
        return IntStream.range(0, 3).mapToObj(index -> new TestType(text, index)).toList();
    }

    private final class Attempt {
        private final AbstractKeyedStateBackend<Integer> backend;
        private final boolean ttl;
        private final ValueState<TestType> value;
        private final ListState<TestType> list;
        private final MapState<Integer, TestType> map;

        Attempt(List<KeyedStateHandle> from, TypeSerializer<TestType> values, boolean ttl)
                throws Exception {
            this.backend = slot.backend(IntSerializer.INSTANCE).restoring(from).open();
            this.ttl = ttl;
            this.value = declare(new ValueStateDescriptor<>("value", values));
            this.list = declare(new ListStateDescriptor<>("list", values));
            this.map = declare(new MapStateDescriptor<>("map", IntSerializer.INSTANCE, values));
        }

        private <S extends State> S declare(StateDescriptor<S, ?> descriptor) throws Exception {
            return States.open(backend, ttl ? States.expiring(descriptor, TTL) : descriptor);
        }

        Attempt fill() throws Exception {
            for (int key = 0; key < KEYS; key++) {
                backend.setCurrentKey(key);
                for (TestType element : elements(key)) {
                    value.update(element);
                    map.put(element.getValue(), element);
                }
                list.addAll(elements(key));
            }
            return this;
        }

        Attempt assertFilled() throws Exception {
            for (int key = 0; key < KEYS; key++) {
                backend.setCurrentKey(key);
                List<TestType> expected = elements(key);
                assertEquals(expected.get(2), value.value());
                assertIterableEquals(expected, list.get());
                assertIterableEquals(expected, map.values());
            }
            return this;
        }

        void assertExpired() throws Exception {
            for (int key = 0; key < KEYS; key++) {
                backend.setCurrentKey(key);
                assertThat(value.value()).isNull();
                assertThat(list.get()).isEmpty();
                assertThat(map.values()).isEmpty();
            }
        }

        List<KeyedStateHandle> stop(Snapshot form) throws Exception {
            List<KeyedStateHandle> snapshot = form.take(backend, folder);
            slot.dispose(backend);
            return snapshot;
        }
    }
}
