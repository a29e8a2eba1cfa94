package org.thalweg.bench.nexmark;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.api.Table;
import org.apache.flink.table.api.TableDescriptor;
import org.apache.flink.table.api.bridge.java.StreamStatementSet;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.thalweg.bench.harness.BenchOptions;

/**
 * Builds a job from a query over the views person, auction and bid. A line {@code -- columns:} in
 * the query names what the source must make. The planner could push that projection down itself,
 * but would then add two operators to each side of a join, whose cost hides the backend's.
 */
final class SqlJob {
    private static final String COLUMNS_LINE = "-- columns:";

    private SqlJob() {}

    static void define(StreamExecutionEnvironment env, String name) throws IOException {
        String query;
        try (InputStream text = SqlJob.class.getResourceAsStream(name + ".sql")) {
            query = new String(text.readAllBytes(), UTF_8);
        }
        StreamTableEnvironment tables = StreamTableEnvironment.create(env);
        defineInput(tables, columnsOf(query));
        Table result = tables.sqlQuery(query);

        // With nullable columns, the planner adds no operator to check them.
        Schema.Builder output = Schema.newBuilder();
        result.getResolvedSchema()
                .getColumns()
                .forEach(c -> output.column(c.getName(), c.getDataType().nullable()));
        StreamStatementSet job = tables.createStatementSet().addInsert(connector(output), result);
        if (env.getConfiguration().get(BenchOptions.EXPLAIN)) {
            System.out.println(job.explain());
        }
        job.attachAsDataStream();
    }

    private static List<Column> columnsOf(String query) {
        Stream<Column> named =
                query.lines()
                        .filter(line -> line.startsWith(COLUMNS_LINE))
                        .map(line -> line.substring(COLUMNS_LINE.length()).strip())
                        .flatMap(names -> Stream.of(names.split(" ")))
                        .map(Column::named);
        return Stream.concat(Stream.of(Column.KIND, Column.TS), named).toList();
    }

    private static void defineInput(StreamTableEnvironment tables, List<Column> columns) {
        Schema.Builder schema = Schema.newBuilder().watermark("ts", "SOURCE_WATERMARK()");
        columns.forEach(column -> schema.column(column.sqlName(), column.sqlType));
        tables.createTemporaryTable("events", connector(schema));
        if (columns.contains(Column.SEQ)) {
            tables.createTemporaryTable("keyed_events", connector(schema.primaryKey("seq")));
        }
        for (Kind kind : List.of(Kind.PERSON, Kind.AUCTION, Kind.BID)) {
            String selected =
                    columns.stream()
                            .filter(column -> column != Column.KIND)
                            .filter(column -> column.kind == kind || column.kind == Kind.ANY)
                            .map(column -> column.sqlName() + " AS " + column.nameInView())
                            .collect(joining(", "));
            tables.executeSql(
                    "CREATE TEMPORARY VIEW %s AS SELECT %s FROM events WHERE kind = %d"
                            .formatted(kind.viewName(), selected, kind.code));
        }
    }

    private static TableDescriptor connector(Schema.Builder schema) {
        return TableDescriptor.forConnector(NexmarkConnector.NAME).schema(schema.build()).build();
    }
}
