package org.thalweg.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.thalweg.e2e.Patience.await;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A standalone cluster on free ports, started and driven by the distribution's own scripts. */
final class Cluster implements AutoCloseable {
    private static final Pattern JOB_ID = Pattern.compile("submitted with JobID (\\w+)");

    final Path home;
    private final Installation installation;
    private final Loopback rest = Loopback.free();

    private Cluster(Installation installation) throws IOException {
        this.installation = installation;
        this.home = installation.home;
    }

    static Cluster start(Installation installation) throws Exception {
        return start(installation, 1, List.of());
    }

    /** The launcher is a command that is handed start-cluster.sh to run, or empty. */
    static Cluster start(Installation installation, int taskManagers, List<String> launcher)
            throws Exception {
        Cluster cluster = new Cluster(installation);
        installation
                .set("rest.bind-address", Loopback.HOST)
                .set("rest.port", cluster.rest.port())
                .set("jobmanager.rpc.port", Loopback.free().port());
        Files.write(
                cluster.home.resolve("conf/workers"),
                Collections.nCopies(taskManagers, "localhost"));

        Files.createDirectories(cluster.home.resolve("pids"));
        // The daemons would outlive a test run that is interrupted.
        Runtime.getRuntime().addShutdownHook(new Thread(cluster::close));

        List<String> command = new ArrayList<>(launcher);
        command.add("bin/start-cluster.sh");
        try {
            installation.run(command);
            await("the cluster in " + cluster.home)
                    .until(
                            () -> cluster.rest.json("/overview").path("taskmanagers").asInt(),
                            registered -> registered == taskManagers);
        } catch (Exception | AssertionError e) {
            cluster.close();
            throw e;
        }
        return cluster;
    }

    /** Calls {@code flink run} with these arguments, and returns once the job is submitted. */
    Job submit(List<String> arguments) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(List.of("bin/flink", "run", "--detached"));
        command.addAll(arguments);
        String output = installation.run(command);
        Matcher id = JOB_ID.matcher(output);
        assertThat(id.find()).as(output).isTrue();
        return new Job(rest, id.group(1));
    }

    /** Arguments for {@link #submit} that make a job take checkpoints. */
    List<String> checkpointEvery(String interval) {
        return List.of(
                "-Dexecution.checkpointing.interval=" + interval,
                "-Dexecution.checkpointing.dir=" + checkpoints().toUri());
    }

    Path checkpoints() {
        return home.resolve("checkpoints");
    }

    void cancelRunningJobs() throws IOException, InterruptedException {
        for (String id : rest.json("/jobs").findValuesAsText("id")) {
            Job job = new Job(rest, id);
            if (!job.hasEnded()) {
                job.cancel();
            }
        }
    }

    List<ProcessHandle> taskManagers() throws IOException {
        return daemons("*-taskexecutor.pid");
    }

    /** Sends SIGKILL to a TaskManager, and starts another once it is gone. */
    void killAndReplace(ProcessHandle taskManager) throws IOException, InterruptedException {
        kill(taskManager);
        installation.run(List.of("bin/taskmanager.sh", "start"));
    }

    String taskManagerLogs() throws IOException {
        StringBuilder logs = new StringBuilder();
        try (DirectoryStream<Path> files =
                Files.newDirectoryStream(home.resolve("log"), "*-taskexecutor-*.log*")) {
            for (Path file : files) {
                logs.append(Files.readString(file));
            }
        }
        return logs.toString();
    }

    @Override
    public void close() {
        try {
            daemons("*.pid").forEach(Cluster::kill);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private List<ProcessHandle> daemons(String pidFiles) throws IOException {
        List<ProcessHandle> daemons = new ArrayList<>();
        try (DirectoryStream<Path> files =
                Files.newDirectoryStream(home.resolve("pids"), pidFiles)) {
            for (Path file : files) {
                for (String pid : Files.readAllLines(file)) {
                    ProcessHandle.of(Long.parseLong(pid))
                            .filter(this::belongsHere)
                            .ifPresent(daemons::add);
                }
            }
        }
        return daemons;
    }

    /** The pid files keep the ids of killed daemons, which another process may have by now. */
    private boolean belongsHere(ProcessHandle process) {
        return process.info().commandLine().orElse("").contains(home.toString());
    }

    private static void kill(ProcessHandle daemon) {
        List<ProcessHandle> workers = daemon.descendants().toList();
        daemon.destroyForcibly();
        workers.forEach(ProcessHandle::destroyForcibly);
        // A dead process that nobody has reaped still counts as alive, but has no command.
        await("the end of process " + daemon).until(() -> daemon.info().command().isEmpty());
    }
}
