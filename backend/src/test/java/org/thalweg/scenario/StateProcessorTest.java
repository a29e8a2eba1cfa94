package org.thalweg.scenario;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.stream.LongStream;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.state.api.OperatorIdentifier;
import org.apache.flink.state.api.OperatorTransformation;
import org.apache.flink.state.api.SavepointReader;
import org.apache.flink.state.api.SavepointWriter;
import org.apache.flink.state.api.functions.KeyedStateBootstrapFunction;
import org.apache.flink.state.api.functions.KeyedStateReaderFunction;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.CollectionUtil;
import org.apache.flink.util.Collector;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.thalweg.testing.Backend;

/** The State Processor API writes and reads savepoints through Thalweg. */
@Timeout(180)
@SuppressWarnings("SameNameButDifferent") // Each of Flink's functions has its own Context.
class StateProcessorTest {
    private static final int KEYS = 1000;
    private static final int RECORDS = 3 * KEYS;
    private static final OperatorIdentifier OPERATOR = OperatorIdentifier.forUid("accounts");

    /** RocksDB is no reader here: given several states, it lists some keys more than once. */
    @ParameterizedTest(name = "written by {0}, read by {1}")
    @CsvSource({"THALWEG, THALWEG", "THALWEG, HEAP", "ROCKSDB, THALWEG"})
    void whatWasWrittenIsRead(Backend writer, Backend reader, @TempDir Path folder)
            throws Exception {
        String savepoint = folder.resolve("savepoint").toUri().toString();
        StreamExecutionEnvironment writing = Jobs.environment(Jobs.configuration(writer));
        SavepointWriter.newSavepoint(writing, writer.load(new Configuration()), 128)
                .withOperator(
                        OPERATOR,
                        OperatorTransformation.bootstrapWith(Jobs.numbers(writing, RECORDS))
                                .keyBy(number -> number % KEYS, Types.LONG)
                                .transform(new Writer()))
                .write(savepoint);
        writing.execute();

        StreamExecutionEnvironment reading = Jobs.environment(Jobs.configuration(reader));
        DataStream<String> accounts =
                SavepointReader.read(reading, savepoint, reader.load(new Configuration()))
                        .readKeyedState(OPERATOR, new Reader());

        assertThat(Jobs.sortedOutput(accounts))
                .isEqualTo(
                        LongStream.range(0, KEYS)
                                .mapToObj(StateProcessorTest::expected)
                                .sorted()
                                .toList());
    }

    private static String expected(long key) {
        List<Long> numbers = List.of(key, key + KEYS, key + 2 * KEYS);
        return describe(key, key % 2 == 0 ? 3 * key + 3 * KEYS : null, numbers, numbers, numbers);
    }

    private static String describe(
            long key,
            Long sum,
            Iterable<Long> list,
            Iterable<Long> mapKeys,
            Iterable<Long> timers) {
        return key + ": " + sum + sorted(list) + sorted(mapKeys) + sorted(timers);
    }

    private static List<Long> sorted(Iterable<Long> numbers) {
        return CollectionUtil.iterableToList(numbers).stream().sorted().toList();
    }

    private record Account(ValueState<Long> sum, ListState<Long> list, MapState<Long, String> map) {
        Account(RuntimeContext context) {
            this(
                    context.getState(new ValueStateDescriptor<>("sum", Types.LONG)),
                    context.getListState(new ListStateDescriptor<>("list", Types.LONG)),
                    context.getMapState(new MapStateDescriptor<>("map", Types.LONG, Types.STRING)));
        }
    }

    private static final class Writer extends KeyedStateBootstrapFunction<Long, Long> {
        private static final long serialVersionUID = 1L;

        private transient Account account;

        @Override
        public void open(OpenContext context) {
            account = new Account(getRuntimeContext());
        }

        @Override
        public void processElement(Long number, Context context) throws Exception {
            // Odd keys lack the first state, so the reader must find them in the others.
            if (number % 2 == 0) {
                account.sum()
                        .update(Objects.requireNonNullElse(account.sum().value(), 0L) + number);
            }
            account.list().add(number);
            account.map().put(number, "seen");
            context.timerService().registerEventTimeTimer(number);
        }
    }

    private static final class Reader extends KeyedStateReaderFunction<Long, String> {
        private static final long serialVersionUID = 1L;

        private transient Account account;

        @Override
        public void open(OpenContext context) {
            account = new Account(getRuntimeContext());
        }

        /** Flink 1.20 requires this overload, and Flink 2 does not have it. */
        @SuppressWarnings({
            "deprecation",
            "MissingOverride",
            "UnusedMethod",
            "UnusedVariable",
            "EffectivelyPrivate"
        })
        public void open(Configuration unused) {}

        @Override
        public void readKey(Long key, Context context, Collector<String> out) throws Exception {
            out.collect(
                    describe(
                            key,
                            account.sum().value(),
                            account.list().get(),
                            account.map().keys(),
                            context.registeredEventTimeTimers()));
        }
    }
}
