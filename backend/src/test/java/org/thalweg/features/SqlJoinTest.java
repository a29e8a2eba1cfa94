package org.thalweg.features;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.api.Table;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.thalweg.testing.Backend;

/** Every kind of SQL join, with state beyond the memory budget, gives RocksDB's final table. */
@Timeout(300)
class SqlJoinTest {
    private static final int RECORDS = 2000;
    private static final TypeInformation<Row> RECORD =
            Types.ROW_NAMED(
                    new String[] {"id", "k", "millis", "payload"},
                    Types.INT,
                    Types.INT,
                    Types.LONG,
                    Types.STRING);

    /** The result of the running job, as each row's number of copies. */
    private static final Map<String, Integer> TABLE = new ConcurrentHashMap<>();

    private static Map<String, Integer> expected;

    private static Map<String, String> joins() {
        Map<String, String> joins = new LinkedHashMap<>();
        String pairs = "l.id, r.id, HASH_CODE(l.payload), HASH_CODE(r.payload) FROM ";
        String lefts = "l.id, 0, HASH_CODE(l.payload), 0 FROM ";
        for (String kind : List.of("INNER", "LEFT", "FULL")) {
            joins.put(
                    kind + " of retractions",
                    pairs + "changing_l l " + kind + " JOIN changing_r r ON l.k = r.k");
            joins.put(
                    kind + " with unique keys",
                    pairs + "keyed_l l " + kind + " JOIN keyed_r r ON l.k = r.id");
        }
        for (String kind : List.of("INNER", "RIGHT", "FULL")) {
            joins.put(
                    kind + " of appends",
                    pairs + "appended_l l " + kind + " JOIN appended_r r ON l.k = r.k");
        }
        for (String kind : List.of("INNER", "LEFT", "FULL")) {
            joins.put(
                    kind + " on an interval",
                    pairs
                            + "appended_l l "
                            + kind
                            + " JOIN appended_r r ON l.k = r.k"
                            + " AND r.ts BETWEEN l.ts - INTERVAL '5' MINUTE AND l.ts + INTERVAL '3' MINUTE");
        }
        for (String input : List.of("changing", "keyed", "appended")) {
            String left = lefts + input + "_l l WHERE ";
            String partner =
                    "EXISTS (SELECT 1 FROM "
                            + input
                            + "_r r WHERE l.k = r."
                            + (input.equals("keyed") ? "id)" : "k)");
            joins.put("semi of " + input, left + partner);
            joins.put("anti of " + input, left + "NOT " + partner);
        }
        return joins;
    }

    @BeforeAll
    @Timeout(300)
    static void askRocksDb() throws Exception {
        expected =
                run(
                        Backend.ROCKSDB,
                        // So many states in little managed memory would have it flush all the time.
                        Map.of("state.backend.rocksdb.memory.managed", "false"),
                        "NoUniqueKey",
                        "HasUniqueKey",
                        "JoinKeyContainsUniqueKey",
                        "LeftSemiJoin",
                        "LeftAntiJoin",
                        "IntervalJoin");
        for (String name : joins().keySet()) {
            assertThat(expected.keySet().stream().filter(row -> row.contains(name)))
                    .as(name)
                    .hasSizeGreaterThan(50);
        }
    }

    @Test
    void withDefaults() throws Exception {
        assertSameTable(run(Backend.THALWEG, Map.of()));
    }

    @Test
    void withMiniBatchesAndTtl() throws Exception {
        assertSameTable(
                run(
                        Backend.THALWEG,
                        Map.of(
                                "table.exec.state.ttl", "1 h",
                                "table.exec.mini-batch.enabled", "true",
                                "table.exec.mini-batch.allow-latency", "1 s",
                                "table.exec.mini-batch.size", "100"),
                        "miniBatch=[true]"));
    }

    @Test
    void withTtlWithoutTheJoinCacheAndWithValuesApart() throws Exception {
        assertSameTable(
                run(
                        Backend.THALWEG,
                        Map.of(
                                "table.exec.state.ttl",
                                "1 h",
                                "state.backend.rocksdb.falcon.use-opt-join",
                                "false",
                                "state.backend.gemini.kv.separate.mode",
                                "GLOBAL_ENABLE")));
    }

    private static void assertSameTable(Map<String, Integer> actual) {
        assertThat(
                        actual.entrySet().stream()
                                .filter(row -> !row.getValue().equals(expected.get(row.getKey())))
                                .limit(10))
                .as("wrong rows")
                .isEmpty();
        assertThat(expected.keySet().stream().filter(row -> !actual.containsKey(row)).limit(10))
                .as("missing rows")
                .isEmpty();
    }

    private static Map<String, Integer> run(
            Backend backend, Map<String, String> settings, String... inPlan) throws Exception {
        Configuration config = backend.configuration();
        config.setString("state.backend.thalweg.memory.fixed-per-slot", "8 MB");
        config.setString("restart-strategy.type", "none");
        for (String key :
                List.of("jobmanager.bind-host", "taskmanager.bind-host", "rest.bind-address")) {
            config.setString(key, "127.0.0.1");
        }
        settings.forEach(config::setString);
        StreamExecutionEnvironment env =
                StreamExecutionEnvironment.createLocalEnvironment(1, config);
        StreamTableEnvironment tables = StreamTableEnvironment.create(env);
        declareSide(env, tables, "l");
        declareSide(env, tables, "r");

        Table all =
                tables.sqlQuery(
                        joins().entrySet().stream()
                                .map(
                                        join ->
                                                "SELECT CAST('"
                                                        + join.getKey()
                                                        + "' AS STRING), "
                                                        + join.getValue())
                                .collect(Collectors.joining(" UNION ALL ")));
        if (inPlan.length > 0) {
            assertThat(all.explain()).contains(inPlan);
        }
        TABLE.clear();
        tables.toChangelogStream(all).map(SqlJoinTest::apply).sinkTo(new DiscardingSink<>());
        env.execute();
        return new HashMap<>(TABLE);
    }

    private static int apply(Row change) {
        int copies =
                change.getKind() == RowKind.INSERT || change.getKind() == RowKind.UPDATE_AFTER
                        ? 1
                        : -1;
        Row row = Row.copy(change);
        row.setKind(RowKind.INSERT);
        TABLE.merge(
                row.toString(),
                copies,
                (before, added) -> before + added == 0 ? null : before + added);
        return copies;
    }

    private static void declareSide(
            StreamExecutionEnvironment env, StreamTableEnvironment tables, String side) {
        Random random = new Random(side.hashCode());
        tables.createTemporaryView(
                "appended_" + side,
                tables.fromDataStream(
                        env.fromData(records(random, 0, false), RECORD),
                        Schema.newBuilder()
                                .columnByExpression("ts", "TO_TIMESTAMP_LTZ(millis, 3)")
                                .watermark("ts", "ts - INTERVAL '1' SECOND")
                                .build()));
        tables.createTemporaryView(
                "changing_" + side,
                tables.fromChangelogStream(env.fromData(records(random, 0.25, true), RECORD)));
        tables.createTemporaryView(
                "keyed_" + side,
                tables.fromChangelogStream(
                        env.fromData(records(random, 0.25, false), RECORD),
                        Schema.newBuilder()
                                .column("id", "INT NOT NULL")
                                .column("k", "INT")
                                .column("payload", "STRING")
                                .primaryKey("id")
                                .build()));
    }

    /** A few join keys are hot, and many have no partner. */
    private static List<Row> records(Random random, double retractions, boolean duplicates) {
        List<Row> changes = new ArrayList<>();
        List<Row> live = new ArrayList<>();
        for (int id = 0; id < RECORDS; id++) {
            if (!live.isEmpty() && random.nextDouble() < retractions) {
                Row retraction = Row.copy(live.remove(random.nextInt(live.size())));
                retraction.setKind(RowKind.DELETE);
                changes.add(retraction);
                continue;
            }
            int key = random.nextInt(20) == 0 ? random.nextInt(3) : random.nextInt(RECORDS);
            Row row =
                    duplicates && !live.isEmpty() && random.nextInt(10) == 0
                            ? live.get(random.nextInt(live.size()))
                            : Row.of(
                                    id,
                                    key,
                                    id * 1000L,
                                    Long.toHexString(random.nextLong())
                                            .repeat(1 + random.nextInt(60)));
            live.add(row);
            changes.add(row);
        }
        return changes;
    }
}
