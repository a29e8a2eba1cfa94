package org.thalweg.tool;

import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.runtime.testutils.CommonTestUtils;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.util.Collector;
import org.thalweg.testing.Backend;

/** A real job with a planted hot key, and the snapshots that it leaves behind. */
record PlantedJob(Path checkpoint, Path savepoint, Path canonicalSavepoint) {
    static final int RECORDS = 6000;
    static final int KEYS = 1001;
    static final int HOT_RECORDS = RECORDS / 3;
    static final String HOT_KEY = "hot\033[2J\n%s ü";
    static final String MAP_STATE = "visits \"by\"\npage";

    private static final Semaphore PROCESSED = new Semaphore(0);

    /** A class of the job's own, which the tool does not have. */
    public static final class Customer {
        public String name;

        @Override
        public int hashCode() {
            return name.hashCode();
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Customer customer && name.equals(customer.name);
        }
    }

    static PlantedJob run(Path folder, Backend backend, Configuration settings) throws Exception {
        Configuration config = backend.configuration();
        config.set(
                CheckpointingOptions.CHECKPOINTS_DIRECTORY,
                folder.resolve("checkpoints").toUri().toString());
        config.set(CheckpointingOptions.FS_SMALL_FILE_THRESHOLD, new MemorySize(4096));
        config.setString(
                "execution.checkpointing.externalized-checkpoint-retention",
                "RETAIN_ON_CANCELLATION");
        config.setString("rest.bind-address", "127.0.0.1");
        config.setString("jobmanager.bind-host", "127.0.0.1");
        config.addAll(settings);

        StreamExecutionEnvironment env = new StreamExecutionEnvironment(config).setParallelism(2);
        env.enableCheckpointing(Duration.ofDays(1).toMillis());
        DataStream<Long> numbers =
                env.fromSequence(0, Long.MAX_VALUE)
                        .setParallelism(1)
                        .filter(PlantedJob::idleAfterTheRecords)
                        .setParallelism(1);
        numbers.keyBy(PlantedJob::key)
                .process(new Remember<>())
                .name("by name")
                .uid("names")
                .sinkTo(new DiscardingSink<>());
        numbers.keyBy(PlantedJob::customer)
                .process(new Remember<>())
                .name("by customer")
                .sinkTo(new DiscardingSink<>());

        try (MiniCluster cluster =
                new MiniCluster(
                        new MiniClusterConfiguration.Builder()
                                .setConfiguration(config)
                                .setCommonBindAddress("127.0.0.1")
                                .withRandomPorts()
                                .setNumSlotsPerTaskManager(2)
                                .build())) {
            cluster.start();
            var job = cluster.submitJob(env.getStreamGraph().getJobGraph()).get().getJobID();
            var ended = cluster.requestJobResult(job);
            while (!PROCESSED.tryAcquire(2 * RECORDS, 100, TimeUnit.MILLISECONDS)) {
                if (ended.isDone() || cluster.getJobStatus(job).get() == JobStatus.RESTARTING) {
                    throw new IllegalStateException(
                            "The job failed: "
                                    + cluster.getArchivedExecutionGraph(job)
                                            .get()
                                            .getFailureInfo()
                                            .getExceptionAsString());
                }
            }
            CommonTestUtils.waitForAllTaskRunning(cluster, job, false);
            String savepoints = folder.resolve("savepoints").toUri().toString();
            PlantedJob snapshots =
                    new PlantedJob(
                            local(cluster.triggerCheckpoint(job).get()),
                            local(
                                    cluster.triggerSavepoint(
                                                    job,
                                                    savepoints,
                                                    false,
                                                    SavepointFormatType.NATIVE)
                                            .get()),
                            local(
                                    cluster.triggerSavepoint(
                                                    job,
                                                    savepoints,
                                                    false,
                                                    SavepointFormatType.CANONICAL)
                                            .get()));
            cluster.cancelJob(job).get();
            ended.get();
            return snapshots;
        }
    }

    static Path local(String uri) {
        return Path.of(new org.apache.flink.core.fs.Path(uri).getPath());
    }

    private static boolean idleAfterTheRecords(long number) throws InterruptedException {
        if (number >= RECORDS) {
            Thread.sleep(1);
        }
        return number < RECORDS;
    }

    private static String key(long number) {
        return number % 3 == 0 ? HOT_KEY : "user-" + number % (KEYS - 1);
    }

    private static Customer customer(long number) {
        Customer customer = new Customer();
        customer.name = key(number);
        return customer;
    }

    private static final class Remember<K> extends KeyedProcessFunction<K, Long, Long> {
        private static final long serialVersionUID = 1L;

        @Override
        public void processElement(Long number, Context context, Collector<Long> out)
                throws Exception {
            var states = getRuntimeContext();
            states.getState(new ValueStateDescriptor<>("last", Customer.class))
                    .update(customer(number));
            states.getMapState(new MapStateDescriptor<>(MAP_STATE, Types.LONG, Types.STRING))
                    .put(number, "x".repeat(300));
            states.getListState(new ListStateDescriptor<>("history", Types.LONG)).add(number);
            context.timerService().registerEventTimeTimer(number);
            PROCESSED.release();
        }
    }
}
