package org.thalweg.engine;

import static org.apache.flink.core.memory.MemoryUtils.UNSAFE;
import static org.thalweg.engine.RawMemory.ARRAY_START;
import static org.thalweg.engine.RawMemory.bigEndian;

import java.io.IOException;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.core.memory.MemorySegmentWritable;

/** Writes straight into the native memory from which a {@link Session} takes its arguments. */
public final class BufferOutput implements DataOutputView, MemorySegmentWritable {
    private final Session session;
    private long address;
    private int capacity;
    private int position;

    BufferOutput(Session session) {
        this.session = session;
    }

    public int position() {
        return position;
    }

    /** Copies what was written from {@code start} on. */
    public byte[] copyFrom(int start) {
        RawMemory.checkRange(Math.min(position, capacity), start, position - start);
        byte[] bytes = new byte[position - start];
        RawMemory.copy(null, address + start, bytes, ARRAY_START, bytes.length);
        return bytes;
    }

    void moveTo(long newAddress, int newCapacity) {
        address = newAddress;
        capacity = newCapacity;
    }

    void rewind(int newPosition) {
        position = newPosition;
    }

    /** Fills the four bytes at {@code start} with the number of bytes written after them. */
    void patchLength(int start) {
        RawMemory.checkRange(capacity, start, Integer.BYTES);
        UNSAFE.putInt(address + start, RawMemory.littleEndian(position - start - Integer.BYTES));
    }

    private long advance(int bytes) {
        int start = position;
        if (bytes > capacity - start) {
            session.growInput((long) start + bytes);
        }
        position = start + bytes;
        return address + start;
    }

    @Override
    public void write(int value) {
        UNSAFE.putByte(advance(Byte.BYTES), (byte) value);
    }

    @Override
    public void write(byte[] bytes) {
        write(bytes, 0, bytes.length);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) {
        RawMemory.checkRange(bytes.length, offset, length);
        RawMemory.copy(bytes, ARRAY_START + offset, null, advance(length), length);
    }

    @Override
    public void write(MemorySegment segment, int offset, int length) {
        if (segment.isFreed()) {
            throw new IllegalStateException("The memory segment has been freed.");
        }
        if (segment.isOffHeap()) {
            RawMemory.checkRange(segment.size(), offset, length);
            RawMemory.copy(null, segment.getAddress() + offset, null, advance(length), length);
        } else {
            write(segment.getArray(), offset, length);
        }
    }

    @Override
    public void write(DataInputView source, int length) throws IOException {
        byte[] bytes = new byte[length];
        source.readFully(bytes);
        write(bytes);
    }

    @Override
    public void skipBytesToWrite(int length) {
        // Zeroes, so that equal keys have equal bytes.
        write(new byte[length]);
    }

    @Override
    public void writeBoolean(boolean value) {
        write(value ? 1 : 0);
    }

    @Override
    public void writeByte(int value) {
        write(value);
    }

    @Override
    public void writeShort(int value) {
        UNSAFE.putShort(advance(Short.BYTES), bigEndian((short) value));
    }

    @Override
    public void writeChar(int value) {
        writeShort(value);
    }

    @Override
    public void writeInt(int value) {
        UNSAFE.putInt(advance(Integer.BYTES), bigEndian(value));
    }

    @Override
    public void writeLong(long value) {
        UNSAFE.putLong(advance(Long.BYTES), bigEndian(value));
    }

    @Override
    public void writeFloat(float value) {
        writeInt(Float.floatToIntBits(value));
    }

    @Override
    public void writeDouble(double value) {
        writeLong(Double.doubleToLongBits(value));
    }

    @Override
    public void writeBytes(String text) {
        for (int i = 0; i < text.length(); i++) {
            write(text.charAt(i));
        }
    }

    @Override
    public void writeChars(String text) {
        for (int i = 0; i < text.length(); i++) {
            writeChar(text.charAt(i));
        }
    }

    @Override
    public void writeUTF(String text) throws IOException {
        DataOutputSerializer encoded = new DataOutputSerializer(text.length() + Short.BYTES);
        encoded.writeUTF(text);
        write(encoded.getSharedBuffer(), 0, encoded.length());
    }
}
