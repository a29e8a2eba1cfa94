package org.thalweg.bench.report;

import static org.assertj.core.api.Assertions.assertThat;
import static org.thalweg.bench.harness.Backend.ROCKSDB;
import static org.thalweg.bench.harness.Backend.ROCKSDB_TUNED;
import static org.thalweg.bench.harness.Backend.THALWEG;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.thalweg.bench.harness.Backend;
import org.thalweg.bench.harness.Figure;
import org.thalweg.bench.harness.Outcome;
import org.thalweg.bench.harness.Result;
import org.thalweg.bench.harness.Results;
import org.thalweg.bench.nexmark.Queries;

class ReportTest {
    private static final String CONDITIONS = "a <small> run";
    private static final Target EACH =
            Target.of(
                            "T",
                            List.of(Queries.Q4, Queries.Q9),
                            Figure.CPU_SECONDS,
                            ROCKSDB,
                            ROCKSDB_TUNED)
                    .onEach(3, 5);

    @TempDir Path folder;

    @Test
    void comparesMediansWithTheBestPeerAndPutsTheWorstFirst() throws IOException {
        record("q4", THALWEG, "new", "same", 1, 2, 9);
        record("q4", ROCKSDB, "", "same", 20);
        record("q4", ROCKSDB_TUNED, "", "same", 16);
        record("q9", THALWEG, "new", "same", 5);
        record("q9", ROCKSDB, "", "same", 10);

        assertThat(rows(EACH))
                .containsExactly(
                        "|T|q9|CPU s|5|rocksdb|10|2.00x|3.00x|5.00x|BELOW|",
                        "|T|q4|CPU s|2 +-200% (3)|rocksdb-tuned|16|8.00x|3.00x|5.00x|goal|");
        assertThat(rows(EACH.onAverage(3, 5)).get(0))
                .isEqualTo("|T|MEAN of 2 of 2|CPU s||rocksdb-tuned||4.00x|3.00x|5.00x|floor|");
    }

    @Test
    void aDifferentAnswerVoidsItsRatioAndTheMean() throws IOException {
        record("q4", THALWEG, "new", "same", 1);
        record("q4", THALWEG, "new", "wrong", 1);
        record("q4", ROCKSDB, "", "same", 20);

        assertThat(rows(EACH.onAverage(3, 5))).hasSize(2).allMatch(row -> row.endsWith("|VOID|"));
        assertThat(report().disagreements()).containsExactly("q4");
        assertThat(Chart.of(results(), CONDITIONS)).isEmpty();
    }

    @Test
    void aMeanOfSomeWorkloadsGetsNoVerdict() throws IOException {
        record("q4", THALWEG, "new", "same", 1);
        record("q4", ROCKSDB, "", "same", 20);

        assertThat(rows(EACH.onAverage(3, 5)).get(0)).endsWith("|incomplete|");
        assertThat(Chart.of(results(), CONDITIONS).orElseThrow())
                .contains(">20.0x<", "a &lt;small&gt; run")
                .doesNotContain("mean");
    }

    @Test
    void earlierBuildsAreLeftOut() throws IOException {
        record("q4", THALWEG, "old", "wrong", 10, 10);
        record("q4", ROCKSDB, "", "same", 20);
        record("q4", THALWEG, "new", "same", 5);

        assertThat(rows(EACH)).containsExactly("|T|q4|CPU s|5|rocksdb|20|4.00x|3.00x|5.00x|floor|");
        assertThat(report().disagreements()).isEmpty();
    }

    private void record(String query, Backend backend, String build, String digest, int... seconds)
            throws IOException {
        for (double cpu : seconds) {
            Outcome outcome = new Outcome(digest, Map.of(Figure.CPU_SECONDS, cpu));
            results().add(new Result(CONDITIONS, query, backend, build, outcome));
        }
    }

    private List<String> rows(Target target) throws IOException {
        String table = report().ratios(List.of(target));
        return table.replaceAll(" *\\| *", "|").lines().skip(2).toList();
    }

    private Report report() throws IOException {
        return new Report(results(), CONDITIONS);
    }

    /** Read from the file each time, as a resumed run does. */
    private Results results() throws IOException {
        return new Results(folder.resolve("results.jsonl"));
    }
}
