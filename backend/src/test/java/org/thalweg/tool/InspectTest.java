package org.thalweg.tool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.thalweg.tool.PlantedJob.HOT_KEY;
import static org.thalweg.tool.PlantedJob.HOT_RECORDS;
import static org.thalweg.tool.PlantedJob.KEYS;
import static org.thalweg.tool.PlantedJob.MAP_STATE;
import static org.thalweg.tool.PlantedJob.RECORDS;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.StreamSupport;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.thalweg.testing.Backend;

@Timeout(300)
class InspectTest {
    private static final int HOT_KEY_GROUP = KeyGroupRangeAssignment.assignToKeyGroup(HOT_KEY, 128);

    @TempDir static Path folder;
    private static PlantedJob job;
    private static List<JsonNode> operators;

    @BeforeAll
    @Timeout(300)
    static void inspectWithoutTheJobsClasses() throws Exception {
        job = PlantedJob.run(folder, Backend.THALWEG, new Configuration());
        Call call = Call.withoutTheJobsClasses(folder, "inspect", job.checkpoint(), "--json");
        assertThat(call.exitCode()).as("%s", call).isZero();
        operators =
                StreamSupport.stream(call.json().get("operators").spliterator(), false)
                        .filter(operator -> !operator.get("states").isEmpty())
                        .toList();
    }

    private static String largestKey(JsonNode operator) {
        return operator.at("/largestKeys/0/key").asText();
    }

    @Test
    void countsEveryStateOverAllSubtasks() {
        assertThat(operators)
                .hasSize(2)
                .allSatisfy(
                        operator ->
                                assertThat(operator.get("states"))
                                        .extracting(
                                                state -> state.get("name").asText(),
                                                state -> state.get("shape").asText(),
                                                state -> state.get("rows").asInt(),
                                                state -> state.get("entries").asInt())
                                        .contains(
                                                tuple("last", "value", KEYS, KEYS),
                                                tuple(MAP_STATE, "map", KEYS, RECORDS),
                                                tuple("history", "list", KEYS, RECORDS),
                                                tuple(
                                                        "_timer_state/event_user-timers",
                                                        "timers",
                                                        RECORDS,
                                                        RECORDS)));
    }

    @Test
    void namesTheHotKeyInEachState() {
        assertThat(operators)
                .filteredOn(operator -> largestKey(operator).equals(HOT_KEY))
                .singleElement()
                .satisfies(
                        operator ->
                                assertThat(operator.get("largestKeys"))
                                        .hasSize(10)
                                        .extracting(
                                                key -> key.get("key").asText(),
                                                key -> key.get("state").asText(),
                                                key -> key.get("entries").asInt(),
                                                key -> key.get("keyGroup").asInt())
                                        .startsWith(
                                                tuple(
                                                        HOT_KEY,
                                                        MAP_STATE,
                                                        HOT_RECORDS,
                                                        HOT_KEY_GROUP),
                                                tuple(
                                                        HOT_KEY,
                                                        "_timer_state/event_user-timers",
                                                        HOT_RECORDS,
                                                        HOT_KEY_GROUP),
                                                tuple(
                                                        HOT_KEY,
                                                        "history",
                                                        HOT_RECORDS,
                                                        HOT_KEY_GROUP)));
    }

    @Test
    void showsAKeyOfTheJobsOwnClassAsBytes() {
        assertThat(operators)
                .extracting(InspectTest::largestKey)
                .filteredOn(key -> key.startsWith("0x"))
                .singleElement()
                .asString()
                .contains("hot.[2J.%s");
    }

    @Test
    void printsTheSkewAndKeepsUsersTextFromTheTerminal() {
        Call call = Call.of("inspect", "--top", "1", job.savepoint());

        assertThat(call.out())
                .contains(
                        "The largest is " + HOT_KEY_GROUP + ",",
                        "█",
                        "2,000",
                        "hot\\" + "u001b[2J\\" + "u000a%s ü")
                .doesNotContain("\033", "\npage", "user-1");
    }
}
