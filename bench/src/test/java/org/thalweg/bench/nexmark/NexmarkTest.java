package org.thalweg.bench.nexmark;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.thalweg.bench.SmallJob;
import org.thalweg.bench.harness.Backend;
import org.thalweg.bench.harness.Figure;
import org.thalweg.bench.harness.Outcome;
import org.thalweg.bench.harness.Workload;

class NexmarkTest {
    static Stream<Named<Workload>> queries() {
        return Queries.NEXMARK.stream().map(query -> Named.of(query.name(), query));
    }

    @ParameterizedTest
    @MethodSource("queries")
    @Timeout(300)
    void thalwegGivesRocksDbsResultsThroughAFailure(Workload query, @TempDir Path folder)
            throws Exception {
        Outcome expected = SmallJob.run(query, Backend.ROCKSDB, Map.of(), folder);

        Outcome actual = SmallJob.run(query, Backend.THALWEG, SmallJob.DISTURBED, folder);

        assertThat(expected.digest()).as("rows in the final table").doesNotStartWith("0/");
        assertThat(actual.digest()).isEqualTo(expected.digest());
        assertThat(actual.get(Figure.RESTORES)).isEqualTo(1);
    }
}
