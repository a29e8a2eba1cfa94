package org.thalweg.restore;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyGroupsStateHandle;
import org.apache.flink.util.IOUtils;

/**
 * Some key groups of a handle, for Flink's readers. Those read a few bytes at a time, which on the
 * bare stream is a system call each, and they leave the stream open when they fail.
 */
@SuppressWarnings("serial")
final class BufferedHandle extends KeyGroupsStateHandle implements AutoCloseable {
    private final transient CloseableRegistry cancelRegistry;
    private final transient List<FSDataInputStream> opened = new ArrayList<>();

    BufferedHandle(
            KeyGroupsStateHandle handle,
            KeyGroupRange keyGroups,
            CloseableRegistry cancelRegistry) {
        super(
                handle.getGroupRangeOffsets().getIntersection(keyGroups),
                handle.getDelegateStateHandle());
        this.cancelRegistry = cancelRegistry;
    }

    @Override
    public FSDataInputStream openInputStream() throws IOException {
        FSDataInputStream stream = super.openInputStream();
        cancelRegistry.registerCloseable(stream);
        opened.add(stream);
        return new BufferedStream(stream);
    }

    @Override
    public void close() {
        for (FSDataInputStream stream : opened) {
            cancelRegistry.unregisterCloseable(stream);
            IOUtils.closeQuietly(stream);
        }
    }

    private static final class BufferedStream extends FSDataInputStream {
        private final FSDataInputStream stream;
        private final byte[] buffer = new byte[128 * 1024];

        /** Where the buffer's first byte lies in the stream. */
        private long start;

        private int position;
        private int limit;

        BufferedStream(FSDataInputStream stream) {
            this.stream = stream;
        }

        @Override
        public int read() throws IOException {
            return position < limit || refill() ? buffer[position++] & 0xFF : -1;
        }

        @Override
        public int read(byte[] into, int offset, int length) throws IOException {
            if (length == 0) {
                return 0;
            }
            if (position == limit && !refill()) {
                return -1;
            }
            int read = Math.min(length, limit - position);
            System.arraycopy(buffer, position, into, offset, read);
            position += read;
            return read;
        }

        @Override
        public void seek(long target) throws IOException {
            if (target >= start && target <= start + limit) {
                position = (int) (target - start);
                return;
            }
            stream.seek(target);
            start = target;
            position = 0;
            limit = 0;
        }

        @Override
        public long getPos() {
            return start + position;
        }

        @Override
        public void close() throws IOException {
            stream.close();
        }

        private boolean refill() throws IOException {
            start += limit;
            position = 0;
            limit = Math.max(0, stream.read(buffer, 0, buffer.length));
            return limit > 0;
        }
    }
}
