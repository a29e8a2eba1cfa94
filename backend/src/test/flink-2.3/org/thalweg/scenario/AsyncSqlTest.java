package org.thalweg.scenario;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.Map;
import java.util.TreeMap;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.PipelineOptions;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.graph.StreamNode;
import org.apache.flink.streaming.runtime.operators.asyncprocessing.AsyncKeyOrderedProcessingOperator;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.table.api.config.AggregatePhaseStrategy;
import org.apache.flink.table.api.config.ExecutionConfigOptions;
import org.apache.flink.table.api.config.OptimizerConfigOptions;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.CloseableIterator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.thalweg.testing.Backend;

/** SQL with {@code table.exec.async-state.enabled} has the results that it has on RocksDB. */
@Timeout(300)
class AsyncSqlTest {
    /** One branch for each operator that has an asynchronous form. */
    private static final String QUERY =
            """
            SELECT CONCAT_WS(' ', 'aggregate', CAST(k AS STRING), CAST(COUNT(*) AS STRING), CAST(SUM(n) AS STRING))
              FROM events GROUP BY k
            UNION ALL
            SELECT CONCAT_WS(' ', 'join', CAST(a.n AS STRING), CAST(b.n AS STRING))
              FROM events a LEFT JOIN (SELECT * FROM events WHERE MOD(n, 41) = 0) b ON a.k = b.k
            UNION ALL
            SELECT CONCAT_WS(' ', 'top', CAST(n AS STRING), CAST(place AS STRING))
              FROM (SELECT n, ROW_NUMBER() OVER (PARTITION BY k ORDER BY n DESC) AS place FROM events)
              WHERE place <= 3
            UNION ALL
            SELECT CONCAT_WS(' ', 'latest', CAST(n AS STRING))
              FROM (SELECT n, ROW_NUMBER() OVER (PARTITION BY k ORDER BY t DESC) AS place FROM events)
              WHERE place = 1
            UNION ALL
            SELECT CONCAT_WS(' ', 'window', CAST(k AS STRING), CAST(window_end AS STRING), CAST(SUM(n) AS STRING))
              FROM TABLE(HOP(TABLE events, DESCRIPTOR(t), INTERVAL '1' SECOND, INTERVAL '2' SECOND))
              GROUP BY k, window_start, window_end
            """;

    @Test
    void resultsEqualThoseOfRocksDb() throws Exception {
        Map<String, Integer> expected = run(Backend.ROCKSDB);

        assertThat(expected.keySet().stream().map(line -> line.split(" ", 2)[0]))
                .containsOnly("aggregate", "join", "top", "latest", "window");
        assertThat(run(Backend.THALWEG)).isEqualTo(expected);
    }

    /** The table that the changes add up to: how often each row is in it. */
    private static Map<String, Integer> run(Backend backend) throws Exception {
        Configuration configuration =
                Jobs.configuration(backend)
                        .set(ExecutionConfigOptions.TABLE_EXEC_ASYNC_STATE_ENABLED, true)
                        .set(
                                OptimizerConfigOptions.TABLE_OPTIMIZER_AGG_PHASE_STRATEGY,
                                AggregatePhaseStrategy.ONE_PHASE)
                        .set(PipelineOptions.OBJECT_REUSE, true)
                        .set(CheckpointingOptions.CHECKPOINTING_INTERVAL, Duration.ofMillis(200));
        StreamExecutionEnvironment environment = Jobs.environment(configuration);
        StreamTableEnvironment tables = StreamTableEnvironment.create(environment);
        tables.createTemporaryView(
                "events",
                Jobs.numbers(environment, 5000),
                Schema.newBuilder()
                        .column("f0", "BIGINT NOT NULL")
                        .columnByExpression("n", "f0")
                        .columnByExpression("k", "MOD(f0 * f0, 499)")
                        .columnByExpression("t", "TO_TIMESTAMP_LTZ(f0, 3)")
                        .watermark("t", "t - INTERVAL '10' SECOND")
                        .build());
        DataStream<Row> changes = tables.toChangelogStream(tables.sqlQuery(QUERY));
        assertThat(environment.getStreamGraph(false).getStreamNodes())
                .filteredOn(AsyncSqlTest::hasAsyncState)
                .hasSizeGreaterThanOrEqualTo(5);
        Map<String, Integer> table = new TreeMap<>();
        try (CloseableIterator<Row> rows = changes.executeAndCollect()) {
            rows.forEachRemaining(
                    row -> {
                        boolean adds =
                                row.getKind() == RowKind.INSERT
                                        || row.getKind() == RowKind.UPDATE_AFTER;
                        table.merge(
                                row.getFieldAs(0),
                                adds ? 1 : -1,
                                (a, b) -> a + b == 0 ? null : a + b);
                    });
        }
        return table;
    }

    private static boolean hasAsyncState(StreamNode node) {
        Class<?> operator =
                node.getOperatorFactory()
                        .getStreamOperatorClass(AsyncSqlTest.class.getClassLoader());
        return AsyncKeyOrderedProcessingOperator.class.isAssignableFrom(operator);
    }
}
