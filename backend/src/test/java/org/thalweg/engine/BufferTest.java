package org.thalweg.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.EOFException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.apache.flink.api.common.typeutils.base.IntSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.core.memory.MemorySegmentWritable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.thalweg.ThalwegKeyedStateBackend;
import org.thalweg.testing.Backend;
import org.thalweg.testing.Slot;

/** Holds the session's buffers against Flink's own, whose bytes a savepoint must have. */
class BufferTest {
    private static final int ROUNDS = 100;

    @Test
    void writesAndReadsWhatFlinksBuffersDo(@TempDir Path folder) throws Exception {
        try (Slot slot = new Slot(Backend.THALWEG, folder)) {
            Store store =
                    ((ThalwegKeyedStateBackend<?>) slot.backend(IntSerializer.INSTANCE).open())
                            .store();
            int state = store.state("bytes", Shape.VALUE);
            try (Session session = store.openSession()) {
                for (int seed = 0; seed < 10; seed++) {
                    DataOutputSerializer flinks = new DataOutputSerializer(1);
                    write(flinks, seed);
                    int start = session.begin();
                    session.input().write(seed);
                    session.selectRow(state, 0, start);
                    write(session.input(), seed);
                    assertThat(session.input().copyFrom(1)).isEqualTo(flinks.getCopyOfBuffer());

                    session.put();
                    assertThat(session.get()).isTrue();
                    List<Object> expected =
                            read(new DataInputDeserializer(flinks.getCopyOfBuffer()));
                    assertThat(read(session.output())).isEqualTo(expected);
                    assertThat(read(new BufferInput().wrap(flinks.getCopyOfBuffer())))
                            .isEqualTo(expected);
                }
            }
        }
    }

    @Test
    void aValueThatNoBufferHoldsIsRefusedByName(@TempDir Path folder) throws Exception {
        try (Slot slot = new Slot(Backend.THALWEG, folder)) {
            Store store =
                    ((ThalwegKeyedStateBackend<?>) slot.backend(IntSerializer.INSTANCE).open())
                            .store();
            store.state("other", Shape.VALUE);
            try (Session session = store.openSession()) {
                session.beginRow(store.state("videos", Shape.VALUE), 0, new byte[1]);
                assertThatThrownBy(() -> session.growInput(2L << 30))
                        .hasMessageContainingAll("'videos'", "limit is 1 GiB");
            }
        }
    }

    @Test
    void neverReadsPastItsRange() throws IOException {
        BufferInput input = new BufferInput().wrap(new byte[100], 10, 7);
        assertThatThrownBy(input::readLong).isInstanceOf(EOFException.class);
        assertThatThrownBy(() -> input.readFully(new byte[8])).isInstanceOf(EOFException.class);
        assertThatThrownBy(() -> input.skipBytesToRead(8)).isInstanceOf(EOFException.class);
        assertThatThrownBy(() -> input.readFully(new byte[4], 2, 3))
                .isInstanceOf(IndexOutOfBoundsException.class);
        assertThatThrownBy(() -> input.readFully(new byte[4], -1, 3))
                .isInstanceOf(IndexOutOfBoundsException.class);
        assertThat(input.read(new byte[8])).isEqualTo(7);
        assertThat(input.read(new byte[8])).isEqualTo(-1);

        byte[] negativeLength = {-1, -1, -1, -1, 0};
        assertThatThrownBy(() -> input.wrap(negativeLength).nextPart(new BufferInput()))
                .isInstanceOf(EOFException.class);
    }

    private static <T extends DataOutputView & MemorySegmentWritable> void write(T out, int seed)
            throws IOException {
        Random random = new Random(seed);
        for (int length = 0; length < ROUNDS; length++) {
            out.writeBoolean(random.nextBoolean());
            out.writeByte(random.nextInt());
            out.writeShort(random.nextInt());
            out.writeChar(random.nextInt());
            out.writeInt(random.nextInt());
            out.writeLong(random.nextLong());
            out.writeFloat(random.nextFloat());
            out.writeDouble(random.nextDouble());
            out.writeUTF("a\0é€😀".repeat(length));
            out.writeChars("é€");
            out.write(new byte[] {'x', '\r', '\n'});

            byte[] bytes = new byte[length + 3];
            random.nextBytes(bytes);
            MemorySegment offHeap =
                    MemorySegmentFactory.allocateUnpooledOffHeapMemory(bytes.length);
            offHeap.put(0, bytes);
            out.write(bytes, 2, length);
            out.write(MemorySegmentFactory.wrap(bytes), 1, length);
            out.write(offHeap, 3, length);
        }
    }

    private static List<Object> read(DataInputView in) throws IOException {
        List<Object> read = new ArrayList<>();
        for (int length = 0; length < ROUNDS; length++) {
            read.addAll(List.of(in.readBoolean(), in.readUnsignedByte(), in.readShort()));
            read.addAll(List.of(in.readUnsignedShort(), in.readInt(), in.readLong()));
            read.addAll(List.of(in.readFloat(), in.readDouble(), in.readUTF()));
            read.addAll(List.of(in.readChar(), in.readChar(), in.readLine()));
            for (int copy = 0; copy < 3; copy++) {
                byte[] bytes = new byte[length + 2];
                in.readFully(bytes, 1, length);
                read.add(Arrays.toString(bytes));
            }
        }
        return read;
    }
}
