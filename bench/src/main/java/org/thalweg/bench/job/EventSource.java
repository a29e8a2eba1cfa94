package org.thalweg.bench.job;

import java.io.Serializable;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.LongFunction;
import javax.annotation.Nullable;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/**
 * Emits numbered events, with timestamps and watermarks. Each reader works out its own share, so a
 * job restarts from a checkpoint but cannot be rescaled.
 */
public final class EventSource<T> implements Source<T, EventSource.Position, EventSource.Position> {
    private static final long serialVersionUID = 1L;

    /** Makes one reader's function from an event's number to the event. */
    public interface Generators<T> extends Serializable {
        LongFunction<T> create();
    }

    /** The number of a reader's next event. */
    public record Position(long next) implements SourceSplit {
        @Override
        public String splitId() {
            return "position";
        }
    }

    private final Schedule schedule;
    private final Generators<T> generators;

    public EventSource(Schedule schedule, Generators<T> generators) {
        this.schedule = schedule;
        this.generators = generators;
    }

    @Override
    public Boundedness getBoundedness() {
        return Boundedness.CONTINUOUS_UNBOUNDED;
    }

    @Override
    public SourceReader<T, Position> createReader(SourceReaderContext context) {
        return new EventReader<>(
                schedule,
                generators.create(),
                context.getIndexOfSubtask(),
                context.currentParallelism());
    }

    @Override
    public SplitEnumerator<Position, Position> createEnumerator(
            SplitEnumeratorContext<Position> context) {
        return new IdleEnumerator();
    }

    @Override
    public SplitEnumerator<Position, Position> restoreEnumerator(
            SplitEnumeratorContext<Position> context, Position checkpoint) {
        return new IdleEnumerator();
    }

    @Override
    public SimpleVersionedSerializer<Position> getSplitSerializer() {
        return new PositionSerializer();
    }

    @Override
    public SimpleVersionedSerializer<Position> getEnumeratorCheckpointSerializer() {
        return new PositionSerializer();
    }

    private static final class IdleEnumerator implements SplitEnumerator<Position, Position> {
        @Override
        public void start() {}

        @Override
        public void handleSplitRequest(int subtask, @Nullable String host) {}

        @Override
        public void addSplitsBack(List<Position> splits, int subtask) {}

        @Override
        public void addReader(int subtask) {}

        @Override
        public Position snapshotState(long checkpointId) {
            return new Position(0);
        }

        @Override
        public void close() {}
    }

    private static final class PositionSerializer implements SimpleVersionedSerializer<Position> {
        @Override
        public int getVersion() {
            return 1;
        }

        @Override
        public byte[] serialize(Position position) {
            return ByteBuffer.allocate(Long.BYTES).putLong(position.next()).array();
        }

        @Override
        public Position deserialize(int version, byte[] bytes) {
            return new Position(ByteBuffer.wrap(bytes).getLong());
        }
    }
}
