package org.thalweg.tool;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.thalweg.ThalwegOptions;
import org.thalweg.testing.Backend;

@Timeout(300)
class VerifyTest {
    @TempDir static Path folder;
    private static PlantedJob job;

    @BeforeAll
    @Timeout(300)
    static void runTheJob() throws Exception {
        job =
                PlantedJob.run(
                        folder.resolve("a job's 100% ü"),
                        Backend.THALWEG,
                        new Configuration()
                                .set(ThalwegOptions.SEPARATION, ThalwegOptions.Separation.ALWAYS));
    }

    private static Call verify(Path checkpoint) {
        return Call.of("verify", "--json", checkpoint);
    }

    @Test
    void soundSnapshotsPassAndAreLeftAsTheyWere() throws Exception {
        Map<Path, String> before = contents();
        for (Path snapshot : List.of(job.checkpoint(), job.savepoint())) {
            Call call = verify(snapshot);
            assertThat(call.exitCode()).as("%s", call).isZero();
            assertThat(call.err()).isEmpty();
            assertThat(call.files("SOUND")).isNotEmpty();
            assertThat(call.files("UNCHECKED")).containsExactly(snapshot.resolve("_metadata"));
            assertThat(Call.of("inspect", snapshot).exitCode()).isZero();
        }
        assertThat(contents()).isEqualTo(before);
    }

    private static Map<Path, String> contents() throws Exception {
        Map<Path, String> contents = new TreeMap<>();
        try (Stream<Path> files = Files.walk(folder)) {
            for (Path file : files.toList()) {
                contents.put(
                        file,
                        Files.getLastModifiedTime(file)
                                + (Files.isDirectory(file)
                                        ? ""
                                        : " " + Arrays.hashCode(Files.readAllBytes(file))));
            }
        }
        return contents;
    }

    @Test
    void findsAFlippedBitInEveryFile() throws Exception {
        for (Path snapshot : List.of(job.checkpoint(), job.savepoint())) {
            for (Path file : verify(snapshot).files("SOUND")) {
                assertFlipsAreFound(snapshot, file, 0, (int) Files.size(file));
            }
        }
    }

    @Test
    void findsAFlippedBitInWhatThalwegPutIntoTheMetadata() throws Exception {
        Path metadata = job.savepoint().resolve("_metadata");
        String content = Files.readString(metadata, ISO_8859_1);
        List<String> inline = new ArrayList<>();
        Checkpoint.at(metadata.toString()).readMetadata().getOperatorStates().stream()
                .flatMap(Handles::of)
                .filter(IncrementalRemoteKeyedStateHandle.class::isInstance)
                .map(IncrementalRemoteKeyedStateHandle.class::cast)
                .forEach(
                        handle -> {
                            Handles.streams(handle)
                                    .flatMap(stream -> stream.asBytesIfInMemory().stream())
                                    .forEach(bytes -> inline.add(new String(bytes, ISO_8859_1)));
                            Stream.concat(
                                            handle.getSharedState().stream(),
                                            handle.getPrivateState().stream())
                                    .forEach(file -> inline.add(file.getLocalPath()));
                        });

        assertThat(inline).anyMatch(bytes -> bytes.startsWith("THWG"));
        for (String bytes : inline) {
            assertFlipsAreFound(job.savepoint(), metadata, content.indexOf(bytes), bytes.length());
        }
    }

    /** Tries both ends, where headers and footers are, and seeded places between them. */
    private static void assertFlipsAreFound(Path snapshot, Path file, int start, int length)
            throws Exception {
        Random random = new Random(length);
        byte[] sound = Files.readAllBytes(file);
        int[] offsets =
                IntStream.concat(
                                IntStream.of(0, 3, 7, length - 9, length - 1),
                                random.ints(5, 0, length))
                        .toArray();
        try {
            for (int offset : offsets) {
                byte[] damaged = sound.clone();
                damaged[start + offset] ^= (byte) (1 << random.nextInt(8));
                Files.write(file, damaged);

                Call call = verify(snapshot);
                assertThat(call.exitCode())
                        .as("byte %d of %s: %s", start + offset, file, call)
                        .isOne();
                assertThat(call.files("DAMAGED")).containsExactly(file);
            }
        } finally {
            Files.write(file, sound);
        }
    }

    @Test
    void namesEveryFaultOfAMovedSavepoint(@TempDir Path moved) throws Exception {
        try (Stream<Path> files = Files.list(job.savepoint())) {
            for (Path file : files.toList()) {
                Files.copy(file, moved.resolve(file.getFileName()));
            }
        }
        List<Path> files = verify(moved).files("SOUND");
        assertThat(files).hasSizeGreaterThan(2).allMatch(file -> file.startsWith(moved));
        Files.delete(files.get(0));
        Files.write(files.get(1), Arrays.copyOf(Files.readAllBytes(files.get(1)), 100));

        assertThat(verify(moved).files("MISSING")).containsExactly(files.get(0));
        assertThat(verify(moved).files("DAMAGED")).containsExactly(files.get(1));
        Call text = Call.of("verify", moved);
        assertThat(text.exitCode()).isOne();
        assertThat(text.out())
                .contains(
                        files.get(0).toString(),
                        files.get(1).toString(),
                        "It has 100 bytes",
                        "1 damaged, 1 missing");
        assertThat(Call.of("inspect", moved).exitCode()).isOne();

        Files.write(moved.resolve("_metadata"), new byte[3]);
        assertThat(verify(moved).files("DAMAGED")).containsExactly(moved.resolve("_metadata"));
    }

    @Test
    void listsWhatFlinkWroteAsUnchecked() throws Exception {
        Call call = verify(job.canonicalSavepoint());

        assertThat(call.exitCode()).isZero();
        try (Stream<Path> files = Files.list(job.canonicalSavepoint())) {
            assertThat(call.files("UNCHECKED"))
                    .hasSizeGreaterThan(1)
                    .containsExactlyInAnyOrderElementsOf(files.toList());
        }
    }

    @Test
    void passesNoJudgementOnRocksDbsFiles(@TempDir Path other) throws Exception {
        Path checkpoint = PlantedJob.run(other, Backend.ROCKSDB, new Configuration()).checkpoint();

        assertThat(verify(checkpoint).exitCode()).isZero();
        assertThat(verify(checkpoint).files("SOUND")).isEmpty();
        assertThat(Call.of("inspect", checkpoint).out()).contains("not in Thalweg's format");
    }

    @Test
    void checksThePartsOfMergedFiles(@TempDir Path other) throws Exception {
        Configuration merging =
                Configuration.fromMap(
                        Map.of("execution.checkpointing.file-merging.enabled", "true"));
        Path checkpoint = PlantedJob.run(other, Backend.THALWEG, merging).checkpoint();

        assertThat(verify(checkpoint).exitCode()).isZero();
        Path file = verify(checkpoint).files("SOUND").get(0);
        assertFlipsAreFound(checkpoint, file, 0, (int) Files.size(file));
    }

    @Test
    void drawsProgressOnATerminalAndKeepsItOutOfTheResult() throws Exception {
        Call call = Call.onTerminal("verify", "--json", job.savepoint());

        assertThat(call.err()).contains("100% of").endsWith(" \r");
        assertThat(call.json().get("sound").asBoolean()).isTrue();
    }

    @Test
    void aWrongCallIsNotDamage(@TempDir Path empty) throws Exception {
        Path text = Files.writeString(empty.resolve("notes.txt"), "no checkpoint");
        Map<List<Object>, String> calls =
                Map.of(
                        List.of(), "inspect or verify",
                        List.of("check", job.savepoint()), "not 'check'",
                        List.of("verify"), "one PATH",
                        List.of("verify", "--fast", job.savepoint()), "--fast",
                        List.of("inspect", "--top", "many", job.savepoint()), "--top takes",
                        List.of("verify", empty.resolve("absent")), "does not exist",
                        List.of("verify", text), "is not the _metadata",
                        List.of("verify", job.checkpoint().getParent()),
                                "folders in it: " + job.checkpoint().getFileName(),
                        List.of("verify", "nosuchscheme:///a"), "nosuchscheme");

        calls.forEach(
                (arguments, message) -> {
                    Call call = Call.of(arguments.toArray());
                    assertThat(call.exitCode()).as("%s", arguments).isEqualTo(2);
                    assertThat(call.out()).isEmpty();
                    assertThat(call.err()).contains(message);
                });
        assertThat(Call.of("verify", "--help")).isEqualTo(new Call(0, Arguments.HELP + "\n", ""));
        assertThat(verify(Files.createDirectory(empty.resolve("chk-7"))).files("MISSING"))
                .containsExactly(empty.resolve("chk-7/_metadata"));
    }
}
