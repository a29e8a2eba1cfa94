package org.thalweg.e2e;

import org.apache.flink.api.common.serialization.SimpleStringEncoder;
import org.apache.flink.connector.file.sink.FileSink;
import org.apache.flink.core.fs.Path;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.Table;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.types.Row;

/**
 * Joins and aggregates two CSV files in SQL, and writes the changelog of the result.
 *
 * <p>Arguments: orders file, customers file, output folder.
 */
public final class SalesReportJob {
    private SalesReportJob() {}

    public static void main(String[] args) throws Exception {
        StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment();
        StreamTableEnvironment tables = StreamTableEnvironment.create(env);
        tables.executeSql(csvTable("orders (id INT, customer INT, cents BIGINT)", args[0]));
        tables.executeSql(csvTable("customers (id INT, country STRING)", args[1]));
        Table report =
                tables.sqlQuery(
                        """
                        SELECT country, COUNT(*), COUNT(DISTINCT customer), SUM(cents), MAX(cents)
                        FROM orders LEFT JOIN customers ON customer = customers.id
                        GROUP BY country
                        """);
        tables.toChangelogStream(report)
                .sinkTo(
                        FileSink.forRowFormat(new Path(args[2]), new SimpleStringEncoder<Row>())
                                .build());
        env.execute("sales report");
    }

    private static String csvTable(String schema, String file) {
        return "CREATE TABLE %s WITH ('connector' = 'filesystem', 'format' = 'csv', 'path' = '%s')"
                .formatted(schema, file.replace("'", "''"));
    }
}
