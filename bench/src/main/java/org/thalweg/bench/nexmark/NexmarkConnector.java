package org.thalweg.bench.nexmark;

import java.util.List;
import java.util.Set;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.factories.DynamicTableSinkFactory;
import org.apache.flink.table.factories.DynamicTableSourceFactory;
import org.apache.flink.table.types.logical.LogicalType;

/** The SQL connector: reading gives the events, and writing goes to the digest. */
public final class NexmarkConnector implements DynamicTableSourceFactory, DynamicTableSinkFactory {
    static final String NAME = "thalweg-nexmark";

    @Override
    public DynamicTableSource createDynamicTableSource(Context context) {
        List<String> names = context.getCatalogTable().getResolvedSchema().getColumnNames();
        return new EventTableSource(
                AuctionSite.of(context.getConfiguration()),
                names.stream().map(Column::named).toList());
    }

    @Override
    public DynamicTableSink createDynamicTableSink(Context context) {
        List<LogicalType> fields = context.getPhysicalRowDataType().getLogicalType().getChildren();
        return new DigestTableSink(fields.stream().map(LogicalType::getTypeRoot).toList());
    }

    @Override
    public String factoryIdentifier() {
        return NAME;
    }

    @Override
    public Set<ConfigOption<?>> requiredOptions() {
        return Set.of();
    }

    @Override
    public Set<ConfigOption<?>> optionalOptions() {
        return Set.of();
    }
}
