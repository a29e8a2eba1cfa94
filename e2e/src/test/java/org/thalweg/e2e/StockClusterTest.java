package org.thalweg.e2e;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.summingInt;
import static org.assertj.core.api.Assertions.assertThat;
import static org.thalweg.e2e.Patience.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Jobs on a distribution that is changed only by the jar and the one setting. */
class StockClusterTest {
    private static Cluster cluster;

    private final SplittableRandom random = new SplittableRandom(1);

    @BeforeAll
    static void startCluster() throws Exception {
        cluster = Cluster.start(Installation.withThalweg("stock"));
    }

    @AfterEach
    void freeTheSlot() throws Exception {
        cluster.cancelRunningJobs();
    }

    @AfterAll
    static void stopCluster() {
        cluster.close();
    }

    @Test
    void wordCountGivesRocksDbResults() throws Exception {
        String licence = Files.readString(Path.of("../LICENSE"));
        Path text = Files.writeString(cluster.home.resolve("licence.txt"), licence.repeat(50));
        List<String> job = example("WordCount", text);

        List<String> counts = runOnThalweg(job);

        // The licence says "Licensor" ten times.
        assertThat(counts).contains("(licensor,500)").doesNotContain("(licensor,501)");
        assertThat(counts).isEqualTo(runOnRocksDb(job));
    }

    @Test
    void topSpeedWindowingGivesRocksDbResults() throws Exception {
        double[] meters = new double[20];
        List<String> readings = new ArrayList<>();
        for (long millis = 0; millis < 1_000_000; millis += 1000) {
            for (int car = 0; car < meters.length; car++) {
                int speed = random.nextInt(130);
                meters[car] += speed / 3.6;
                readings.add("(%s,%s,%s,%s)".formatted(car, speed, meters[car], millis));
            }
        }
        Path cars = Files.write(cluster.home.resolve("cars.txt"), readings);
        List<String> job = example("TopSpeedWindowing", cars);

        assertThat(runOnThalweg(job)).hasSizeGreaterThan(1000).isEqualTo(runOnRocksDb(job));
    }

    @Test
    void sqlOverCsvFilesGivesRocksDbResults() throws Exception {
        List<String> countries = List.of("Brasil", "Côte d'Ivoire", "Ελλάδα", "日本");
        Path customers = cluster.home.resolve("customers.csv");
        Files.write(
                customers,
                IntStream.range(0, 2000)
                        .mapToObj(id -> id + "," + countries.get(random.nextInt(4)))
                        .toList());
        Path orders = cluster.home.resolve("orders.csv");
        Files.write(
                orders,
                IntStream.range(0, 20_000)
                        .mapToObj(id -> id + "," + random.nextInt(2200) + "," + random.nextInt())
                        .toList());
        List<String> job =
                List.of(
                        "--class",
                        SalesReportJob.class.getName(),
                        Build.JOBS_JAR.toString(),
                        orders.toString(),
                        customers.toString());

        Map<String, Integer> report = finalRows(runOnThalweg(job));

        // One more row holds the orders of unknown customers.
        assertThat(report).hasSize(countries.size() + 1).isEqualTo(finalRows(runOnRocksDb(job)));
    }

    @Test
    void theJarMayAlsoBeInTheJob() throws Exception {
        Ledger ledger = new Ledger(cluster);
        Job job = ledger.submit(FatJar.writeTo(cluster.home));
        ledger.assertRunsOnThalweg(job);
    }

    @Test
    void aJobWithNoCheckpointFolderIsToldThatItCannotTier() throws Exception {
        Job job = cluster.submit(List.of(Build.FOLDER.resolve("WordCount.jar").toString()));
        job.awaitEnd("FINISHED");

        assertThat(cluster.taskManagerLogs())
                .contains("on the local disk only, as it has no remote folder");
    }

    @Test
    @Tag("pyflink")
    void stateOfAPyFlinkJobExpiresAfterTtlMs() throws Exception {
        long ttlMillis = 5000;
        Path input = Files.createDirectory(cluster.home.resolve("visitors"));
        Path output = cluster.home.resolve("visits");
        List<String> arguments = new ArrayList<>(cluster.checkpointEvery("500ms"));
        arguments.addAll(
                List.of(
                        "-Dstate.backend.gemini.ttl.ms=" + ttlMillis,
                        // PyFlink's own cache would answer without asking the backend.
                        "-Dpython.state.cache-size=0",
                        "-Dpython.client.executable=" + Build.PYTHON,
                        "-Dpython.executable=" + Build.PYTHON,
                        "--python",
                        Build.resource("count_visits.py").toString(),
                        input.toString(),
                        output.toString()));
        Job job = cluster.submit(arguments);

        publish(input, "ada\nada\n");
        assertThat(awaitLines(output, 2)).containsExactly("ada 1", "ada 2");
        Thread.sleep(ttlMillis);
        publish(input, "ada\n");

        assertThat(awaitLines(output, 3)).containsExactly("ada 1", "ada 1", "ada 2");
        assertThat(job.failures()).isEmpty();
    }

    private static List<String> example(String name, Path input) {
        String jar = Build.FOLDER.resolve(name + ".jar").toString();
        return List.of(jar, "--input", input.toString(), "--output");
    }

    private static List<String> runOnThalweg(List<String> job) throws Exception {
        return runToEnd(job, "thalweg");
    }

    private static List<String> runOnRocksDb(List<String> job) throws Exception {
        return runToEnd(job, "rocksdb", "-Dstate.backend.type=rocksdb");
    }

    /** Gives the job an output folder as its last argument, and returns the lines, sorted. */
    private static List<String> runToEnd(
            List<String> jobArguments, String backend, String... options) throws Exception {
        Path output = Files.createTempDirectory(cluster.home, backend + "-");
        List<String> arguments = new ArrayList<>(cluster.checkpointEvery("100ms"));
        arguments.addAll(Arrays.asList(options));
        arguments.addAll(jobArguments);
        arguments.add(output.toString());

        Job job = cluster.submit(arguments);
        job.awaitEnd("FINISHED");

        assertThat(job.backend()).containsIgnoringCase(backend);
        assertThat(job.completedCheckpoints()).isPositive();
        assertThat(job.failures()).isEmpty();
        return Folders.committedLines(output).stream().sorted().toList();
    }

    /** The rows that a changelog leaves. The changes themselves depend on timing. */
    private static Map<String, Integer> finalRows(List<String> changelog) {
        Map<String, Integer> copies =
                changelog.stream()
                        .collect(
                                groupingBy(
                                        change -> change.substring("+I".length()),
                                        TreeMap::new,
                                        summingInt(change -> change.startsWith("+") ? 1 : -1)));
        copies.values().removeIf(count -> count == 0);
        return copies;
    }

    /** The source reads each file once, so a file must be whole when it appears. */
    private static void publish(Path folder, String text) throws IOException {
        Path file = Files.writeString(Files.createTempFile(cluster.home, "input-", ""), text);
        Files.move(file, folder.resolve(file.getFileName()));
    }

    private static List<String> awaitLines(Path output, int count) {
        return await(count + " lines in " + output)
                .until(() -> Folders.committedLines(output), lines -> lines.size() >= count)
                .stream()
                .sorted()
                .toList();
    }
}
