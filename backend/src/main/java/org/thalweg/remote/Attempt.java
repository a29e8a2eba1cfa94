package org.thalweg.remote;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Locale;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.runtime.execution.Environment;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.StateBackend.KeyedStateBackendParameters;

/**
 * One life of one store, as spelt in the name of its remote folder. The name alone tells a later
 * attempt whether it has replaced that store, and so may remove the folder.
 */
final class Attempt {
    private static final Pattern NAME =
            Pattern.compile(
                    "(\\w+_op_\\w+)_kg_(\\d{1,5})-(\\d{1,5})_run_(\\w+)_try_(\\d{1,9})"
                            + "_at_(\\d{1,18})_(\\w+)");

    /** Flink ends an operator's identifier with its subtask, which changes on a rescale. */
    private static final Pattern SUBTASK = Pattern.compile("_\\(\\d+/\\d+\\)$");

    private final String jobAndOperator;
    private final KeyGroupRange keyGroups;
    private final String executionGraph;
    private final int number;
    private final long startMillis;
    private final String unique;

    Attempt(
            String jobAndOperator,
            KeyGroupRange keyGroups,
            String executionGraph,
            int number,
            long startMillis,
            String unique) {
        this.jobAndOperator = jobAndOperator;
        this.keyGroups = keyGroups;
        this.executionGraph = executionGraph;
        this.number = number;
        this.startMillis = startMillis;
        this.unique = unique;
    }

    static Attempt startingNow(KeyedStateBackendParameters<?> parameters) {
        Environment env = parameters.getEnv();
        String operator =
                env.getJobVertexId()
                        + SUBTASK.matcher(parameters.getOperatorIdentifier()).replaceFirst("");
        // The execution graph's id has no getter, but leads the attempt's id.
        String execution = env.getExecutionId().toString();
        return new Attempt(
                parameters.getJobID()
                        + "_op_"
                        + hex(UUID.nameUUIDFromBytes(operator.getBytes(UTF_8))),
                parameters.getKeyGroupRange(),
                execution.substring(0, 8),
                env.getExecutionId().getAttemptNumber(),
                System.currentTimeMillis(),
                hex(UUID.randomUUID()));
    }

    static Optional<Attempt> parse(String folderName) {
        Matcher name = NAME.matcher(folderName);
        if (!name.matches()) {
            return Optional.empty();
        }
        return Optional.of(
                new Attempt(
                        name.group(1),
                        KeyGroupRange.of(
                                Integer.parseInt(name.group(2)), Integer.parseInt(name.group(3))),
                        name.group(4),
                        Integer.parseInt(name.group(5)),
                        Long.parseLong(name.group(6)),
                        name.group(7)));
    }

    String folderName() {
        return String.format(
                Locale.ROOT,
                "%s_kg_%d-%d_run_%s_try_%d_at_%d_%s",
                jobAndOperator,
                keyGroups.getStartKeyGroup(),
                keyGroups.getEndKeyGroup(),
                executionGraph,
                number,
                startMillis,
                unique);
    }

    /**
     * A key group of an operator has one owner at a time, so the later of two attempts that share
     * one has replaced the other. Attempt numbers start again with each execution graph (a rescale,
     * a new JobManager), and only then do the machines' clocks have to decide.
     */
    boolean replaces(Attempt other) {
        if (!jobAndOperator.equals(other.jobAndOperator)
                || keyGroups.getIntersection(other.keyGroups).getNumberOfKeyGroups() == 0) {
            return false;
        }
        if (executionGraph.equals(other.executionGraph) && number != other.number) {
            return number > other.number;
        }
        return startMillis > other.startMillis;
    }

    private static String hex(UUID id) {
        return Long.toHexString(id.getMostSignificantBits() ^ id.getLeastSignificantBits());
    }
}
