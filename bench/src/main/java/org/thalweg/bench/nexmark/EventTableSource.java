package org.thalweg.bench.nexmark;

import java.io.Serializable;
import java.util.List;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.connector.source.ScanTableSource;
import org.apache.flink.table.connector.source.SourceProvider;
import org.apache.flink.table.connector.source.abilities.SupportsSourceWatermark;
import org.thalweg.bench.job.EventSource;

/** The events as a table of the given columns. */
record EventTableSource(AuctionSite site, List<Column> columns)
        implements ScanTableSource, SupportsSourceWatermark, Serializable {

    @Override
    public ScanRuntimeProvider getScanRuntimeProvider(ScanContext context) {
        return SourceProvider.of(
                new EventSource<>(site.schedule(), () -> new RowGenerator(site, columns)));
    }

    @Override
    public void applySourceWatermark() {}

    @Override
    public ChangelogMode getChangelogMode() {
        return ChangelogMode.insertOnly();
    }

    @Override
    public DynamicTableSource copy() {
        return this;
    }

    @Override
    public String asSummaryString() {
        return "auction events";
    }
}
