package org.thalweg.scenario;

import java.util.List;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.configuration.JobManagerOptions;
import org.apache.flink.configuration.RestOptions;
import org.apache.flink.configuration.RestartStrategyOptions;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.CloseableIterator;
import org.apache.flink.util.CollectionUtil;
import org.thalweg.testing.Backend;

/** Runs jobs on an embedded Flink that listens on 127.0.0.1 only. */
final class Jobs {
    static final String LOOPBACK = "127.0.0.1";

    private Jobs() {}

    static Configuration configuration(Backend backend) {
        return backend.configuration()
                .set(JobManagerOptions.ADDRESS, LOOPBACK)
                .set(JobManagerOptions.BIND_HOST, LOOPBACK)
                .set(TaskManagerOptions.HOST, LOOPBACK)
                .set(TaskManagerOptions.BIND_HOST, LOOPBACK)
                .set(RestOptions.BIND_ADDRESS, LOOPBACK)
                .set(RestartStrategyOptions.RESTART_STRATEGY, "none")
                .set(CoreOptions.DEFAULT_PARALLELISM, 2);
    }

    static StreamExecutionEnvironment environment(Configuration configuration) {
        return StreamExecutionEnvironment.getExecutionEnvironment(configuration);
    }

    /** The numbers from zero, from one subtask, so that each key gets its own in order. */
    static DataStream<Long> numbers(StreamExecutionEnvironment environment, long count) {
        return environment.fromSequence(0, count - 1).setParallelism(1);
    }

    static List<String> sortedOutput(DataStream<String> stream) throws Exception {
        try (CloseableIterator<String> output = stream.executeAndCollect()) {
            return CollectionUtil.iteratorToList(output).stream().sorted().toList();
        }
    }
}
