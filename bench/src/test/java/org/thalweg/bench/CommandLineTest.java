package org.thalweg.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.thalweg.bench.harness.Backend;
import org.thalweg.bench.harness.Conditions;
import org.thalweg.bench.harness.Result;
import org.thalweg.bench.harness.Results;
import org.thalweg.bench.harness.Runner;
import org.thalweg.bench.harness.Setup;

class CommandLineTest {
    @TempDir Path folder;

    @Test
    void theUsersSettingsComeBeforeTheWorkloadsAndTheBackends() throws Exception {
        String timers = "state.backend.rocksdb.timer-service.factory";
        Arguments arguments =
                Arguments.parse("Q4-64MB", "--quick", "--budget", "1 GB", "--set", timers + "=x=y");
        Plan.Step step = plan(arguments).steps().get(0);

        Setup setup =
                Setup.of(step.workload(), Backend.ROCKSDB_TUNED, arguments.conditions(), folder);

        assertThat(setup.size()).isEqualTo(600_000);
        assertThat(setup.budgetBytes()).isEqualTo(1 << 30);
        assertThat(setup.config().toMap())
                .containsEntry(timers, "x=y")
                .containsEntry("state.backend.rocksdb.use-bloom-filter", "true");
    }

    @Test
    void partsShareTheirMeasurements() {
        List<Plan.Step> steps = plan(Arguments.parse("a,B")).steps();

        assertThat(steps).hasSize(8);
        assertThat(steps.get(0).backends())
                .containsExactly(Backend.THALWEG, Backend.ROCKSDB, Backend.ROCKSDB_TUNED);
    }

    @ParameterizedTest
    @CsvSource({
        "q2, 'q2'",
        "q4 --backend leveldb, 'leveldb'",
        "q4 --size 6M, --size",
        "q4 --scale 0, --scale",
        "q4 --set a, KEY=VALUE",
        "map.get:huge, huge",
        "q4 --colour, --colour"
    })
    void aWrongCallNamesItsCause(String call, String cause) {
        assertThatIllegalArgumentException()
                .isThrownBy(
                        () -> {
                            Arguments arguments = Arguments.parse(call.split(" "));
                            plan(arguments);
                            arguments.conditions();
                        })
                .withMessageContaining(cause);
    }

    @Test
    @Timeout(300)
    void aResumedRunMeasuresOnlyWhatIsMissing() throws Exception {
        Arguments arguments = Arguments.parse("map.put:20KB", "--size=20", "--set=bench.heap=256m");
        Conditions conditions = arguments.conditions();
        Path file = folder.resolve("results.jsonl");
        for (List<Backend> backends :
                List.of(List.of(Backend.HEAP), List.of(Backend.HEAP, Backend.ROCKSDB_TUNED))) {
            try (Runner runner =
                    new Runner(
                            plan(arguments).steps().get(0).workload(),
                            conditions,
                            new Results(file))) {
                assertThat(runner.run(backends, 1)).isTrue();
            }
        }

        List<Result> results = new Results(file).under(conditions.label());
        assertThat(results)
                .map(Result::backend)
                .containsExactly(Backend.HEAP, Backend.ROCKSDB_TUNED);
        assertThat(results.get(0).outcome().digest()).isEqualTo(results.get(1).outcome().digest());
    }

    private static Plan plan(Arguments arguments) {
        return new Plan(arguments.names(), arguments.backends());
    }
}
