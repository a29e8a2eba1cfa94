package org.thalweg.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.thalweg.bench.harness.Backend;
import org.thalweg.bench.harness.BenchOptions;
import org.thalweg.bench.harness.Setup;
import org.thalweg.bench.harness.Workload;

/** The workloads besides Nexmark at a small size, on each variant of Thalweg that is measured. */
@Tag("soak")
@Timeout(600)
class EveryWorkloadTest {
    @TempDir Path folder;

    static Stream<Named<Plan.Step>> calls() {
        return steps().filter(step -> kind(step) == Workload.Kind.SINGLE_CALL);
    }

    static Stream<Named<Plan.Step>> others() {
        return steps().filter(step -> kind(step) != Workload.Kind.SINGLE_CALL);
    }

    @ParameterizedTest
    @MethodSource("calls")
    void aCallGivesRocksDbsAnswer(Plan.Step step) throws Exception {
        assertEqualAnswers(step, Map.of(BenchOptions.SIZE.key(), "1"));
    }

    @ParameterizedTest
    @MethodSource("others")
    void aWorkloadGivesRocksDbsAnswer(Plan.Step step) throws Exception {
        boolean direct = step.workload().kind() == Workload.Kind.DIRECT;
        assertEqualAnswers(
                step,
                direct ? Map.of(BenchOptions.SIZE.key(), "60000", Setup.BUDGET, "8m") : Map.of());
    }

    private void assertEqualAnswers(Plan.Step step, Map<String, String> settings) throws Exception {
        Workload workload = step.workload();
        String expected = SmallJob.run(workload, Backend.ROCKSDB_TUNED, settings, folder).digest();
        for (Backend backend : step.backends()) {
            if (backend.base() == Backend.THALWEG) {
                assertThat(SmallJob.run(workload, backend, settings, folder).digest())
                        .as("%s on %s", workload.name(), backend)
                        .isEqualTo(expected);
            }
        }
    }

    private static Stream<Named<Plan.Step>> steps() {
        return new Plan(List.of("all"), List.of())
                .steps().stream()
                        .filter(step -> !step.workload().name().matches("q\\d+(-.*)?"))
                        .map(step -> Named.of(step.workload().name(), step));
    }

    private static Workload.Kind kind(Named<Plan.Step> step) {
        return step.getPayload().workload().kind();
    }
}
