package org.thalweg.bench.nexmark;

import java.util.List;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamSink;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.ProviderContext;
import org.apache.flink.table.connector.sink.DataStreamSinkProvider;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.types.RowKind;
import org.thalweg.bench.harness.Dice;
import org.thalweg.bench.job.Digest;

/** Feeds a query's changes to the {@link Digest}, with the old row of every update. */
record DigestTableSink(List<LogicalTypeRoot> types)
        implements DynamicTableSink, Digest.Changes<RowData> {

    @Override
    public long hash(RowData row) {
        long hash = 0;
        for (int field = 0; field < types.size(); field++) {
            hash = Dice.roll(hash, row.isNullAt(field) ? Long.MIN_VALUE : value(row, field));
        }
        return hash;
    }

    private long value(RowData row, int field) {
        return switch (types.get(field)) {
            case BIGINT -> row.getLong(field);
            case INTEGER, DATE -> row.getInt(field);
            case TIMESTAMP_WITHOUT_TIME_ZONE -> row.getTimestamp(field, 3).getMillisecond();
            case VARCHAR -> row.getString(field).hashCode();
            default -> throw new IllegalArgumentException("No digest of " + types.get(field));
        };
    }

    @Override
    public boolean retracts(RowData row) {
        return row.getRowKind() == RowKind.UPDATE_BEFORE || row.getRowKind() == RowKind.DELETE;
    }

    @Override
    public ChangelogMode getChangelogMode(ChangelogMode requested) {
        return ChangelogMode.all();
    }

    @Override
    public SinkRuntimeProvider getSinkRuntimeProvider(Context context) {
        return new DataStreamSinkProvider() {
            @Override
            public DataStreamSink<?> consumeDataStream(
                    ProviderContext provider, DataStream<RowData> changes) {
                return Digest.attach(changes, DigestTableSink.this);
            }
        };
    }

    @Override
    public DynamicTableSink copy() {
        return this;
    }

    @Override
    public String asSummaryString() {
        return "digest";
    }
}
