package org.thalweg.scenario;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.concurrent.ExecutionException;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.State;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.QueryableStateOptions;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.queryablestate.client.QueryableStateClient;
import org.apache.flink.runtime.testutils.CommonTestUtils;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.util.Collector;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.thalweg.testing.Backend;

/** Flink's client for queryable state reads from a running job, which has flushed nothing. */
@Timeout(180)
@SuppressWarnings("deprecation") // Flink deprecates queryable state, and still ships it.
class QueryableStateTest {
    private static final int KEYS = 20;
    private static final ValueStateDescriptor<Long> LAST =
            queryable(new ValueStateDescriptor<>("last", Types.LONG));
    private static final ListStateDescriptor<Long> FIRST_THREE =
            queryable(new ListStateDescriptor<>("first three", Types.LONG));
    private static final MapStateDescriptor<Long, String> NAMES =
            queryable(new MapStateDescriptor<>("names", Types.LONG, Types.STRING));

    @Test
    void queriesSeeWhatTheJobHasWritten() throws Exception {
        int proxyPort = freePort();
        Configuration configuration =
                Jobs.configuration(Backend.THALWEG)
                        .set(QueryableStateOptions.ENABLE_QUERYABLE_STATE_PROXY_SERVER, true)
                        .set(QueryableStateOptions.PROXY_PORT_RANGE, Integer.toString(proxyPort))
                        .set(QueryableStateOptions.SERVER_PORT_RANGE, "0");
        StreamExecutionEnvironment environment = Jobs.environment(configuration);
        Jobs.numbers(environment, Long.MAX_VALUE)
                .keyBy(number -> number % KEYS, Types.LONG)
                .process(new Recorder());
        JobClient job = environment.executeAsync();
        QueryableStateClient client = new QueryableStateClient(Jobs.LOOPBACK, proxyPort);
        try {
            for (long key = 0; key < KEYS; key++) {
                assertQueries(client, job, key);
            }
            assertThatThrownBy(() -> query(client, job, KEYS, LAST))
                    .hasStackTraceContaining("No state for the specified key");
        } finally {
            client.shutdownAndWait();
            job.cancel().get();
            job.getJobExecutionResult().handle((result, cancellation) -> result).get();
        }
    }

    private static int freePort() throws IOException {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        }
    }

    private static void assertQueries(QueryableStateClient client, JobClient job, long key)
            throws Exception {
        CommonTestUtils.waitUntilCondition(
                () -> {
                    assertThat(job.getJobExecutionResult()).isNotDone();
                    try {
                        return query(client, job, key, LAST).value() > 3 * KEYS;
                    } catch (ExecutionException notRunningYet) {
                        return false;
                    }
                });
        long before = query(client, job, key, LAST).value();
        assertThat(before % KEYS).isEqualTo(key);
        assertThat(query(client, job, key, FIRST_THREE).get())
                .containsExactly(key, key + KEYS, key + 2 * KEYS);
        MapState<Long, String> names = query(client, job, key, NAMES);
        assertThat(names.keys()).containsExactlyInAnyOrder(key, key + KEYS, key + 2 * KEYS);
        assertThat(names.get(key)).isEqualTo("#" + key);
        CommonTestUtils.waitUntilCondition(
                () -> query(client, job, key, LAST).value() > before, 10);
    }

    private static <S extends State> S query(
            QueryableStateClient client, JobClient job, long key, StateDescriptor<S, ?> descriptor)
            throws Exception {
        return client.getKvState(job.getJobID(), descriptor.getName(), key, Types.LONG, descriptor)
                .get();
    }

    private static <D extends StateDescriptor<?, ?>> D queryable(D descriptor) {
        descriptor.setQueryable(descriptor.getName());
        return descriptor;
    }

    private static final class Recorder extends KeyedProcessFunction<Long, Long, Long> {
        private static final long serialVersionUID = 1L;

        @Override
        public void processElement(Long number, Context context, Collector<Long> out)
                throws Exception {
            if (number < 3 * KEYS) {
                getRuntimeContext().getListState(FIRST_THREE).add(number);
                getRuntimeContext().getMapState(NAMES).put(number, "#" + number);
            }
            getRuntimeContext().getState(LAST).update(number);
        }
    }
}
