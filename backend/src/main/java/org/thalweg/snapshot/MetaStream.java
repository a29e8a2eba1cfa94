package org.thalweg.snapshot;

import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.zip.CRC32;
import org.apache.flink.annotation.Internal;
import org.apache.flink.runtime.state.KeyedBackendSerializationProxy;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.util.IOUtils;
import org.thalweg.remote.StreamHandles;

/** The part of a checkpoint that says what its files mean. {@code docs/format.md} has the bytes. */
@Internal
public final class MetaStream {
    /** "THWG" */
    private static final int MAGIC = 0x54485747;

    private static final int VERSION = 1;
    private static final int FIXED_BYTES = 5 * Integer.BYTES + Long.BYTES;

    private final long generation;
    private final byte[] serializers;
    private final byte[] manifest;

    MetaStream(long generation, byte[] serializers, byte[] manifest) {
        this.generation = generation;
        this.serializers = serializers;
        this.manifest = manifest;
    }

    /**
     * Tells Thalweg's meta streams from those of Flink's own backends, which start with a small
     * version number. Whatever is neither counts as Thalweg's, and is found damaged when read.
     */
    public static boolean isThalweg(StreamStateHandle handle) throws IOException {
        try (DataInputStream in = new DataInputStream(handle.openInputStream())) {
            int start = in.readInt();
            return start < 1 || start > KeyedBackendSerializationProxy.VERSION;
        } catch (EOFException cutShort) {
            return true;
        } catch (IOException e) {
            throw unreadable(handle, e);
        }
    }

    /** Reads and verifies a meta stream. A failure names the file. */
    public static MetaStream read(StreamStateHandle handle) throws IOException {
        ByteArrayOutputStream content = new ByteArrayOutputStream();
        try (InputStream in = handle.openInputStream()) {
            IOUtils.copyBytes(in, content, false);
        } catch (IOException e) {
            throw unreadable(handle, e);
        }
        ByteBuffer bytes = ByteBuffer.wrap(content.toByteArray());
        if (bytes.capacity() < FIXED_BYTES) {
            throw damaged(handle, "it is cut short");
        }
        if (bytes.getInt() != MAGIC) {
            throw damaged(handle, "it does not start as Thalweg's do");
        }
        boolean sound = checksum(bytes.array()) == bytes.getInt(bytes.capacity() - Integer.BYTES);
        long version = Integer.toUnsignedLong(bytes.getInt());
        if (version > VERSION) {
            throw new IOException(
                    name(handle)
                            + (sound ? " has" : " is damaged, or has")
                            + " format version "
                            + version
                            + ", and this release of Thalweg reads up to version "
                            + VERSION
                            + ". Restore it with the release that wrote it or a later one. To move"
                            + " to this release, take a canonical savepoint there.");
        }
        if (!sound) {
            throw damaged(handle, "its checksum does not match");
        }
        return new MetaStream(bytes.getLong(), section(handle, bytes), section(handle, bytes));
    }

    /** How many restores lie behind the store that wrote this. It orders overlapping handles. */
    public long generation() {
        return generation;
    }

    /** The bytes of Flink's {@link KeyedBackendSerializationProxy}. */
    public byte[] serializers() {
        return serializers;
    }

    /** The engine's list of files and what is visible in each. */
    public byte[] manifest() {
        return manifest;
    }

    byte[] toBytes() {
        ByteBuffer bytes = ByteBuffer.allocate(FIXED_BYTES + serializers.length + manifest.length);
        bytes.putInt(MAGIC).putInt(VERSION).putLong(generation);
        bytes.putInt(serializers.length).put(serializers);
        bytes.putInt(manifest.length).put(manifest);
        return bytes.putInt(checksum(bytes.array())).array();
    }

    private static int checksum(byte[] stream) {
        CRC32 crc = new CRC32();
        crc.update(stream, 0, stream.length - Integer.BYTES);
        return (int) crc.getValue();
    }

    private static byte[] section(StreamStateHandle handle, ByteBuffer bytes) throws IOException {
        int length = bytes.getInt();
        if (length < 0 || length > bytes.remaining() - Integer.BYTES) {
            throw damaged(handle, "a section runs past its end");
        }
        byte[] section = new byte[length];
        bytes.get(section);
        return section;
    }

    private static IOException damaged(StreamStateHandle handle, String reason) {
        return new IOException(name(handle) + " is damaged: " + reason + ".");
    }

    private static IOException unreadable(StreamStateHandle handle, IOException cause) {
        return new IOException(name(handle) + " cannot be read: " + cause, cause);
    }

    private static String name(StreamStateHandle handle) {
        return "The meta stream " + StreamHandles.describe(handle);
    }
}
