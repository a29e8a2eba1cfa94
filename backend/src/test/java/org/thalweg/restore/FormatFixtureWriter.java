package org.thalweg.restore;

import static org.assertj.core.api.Assertions.assertThat;
import static org.thalweg.testing.Backend.THALWEG;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/**
 * Writes the fixture of a new Flink line. No ordinary run includes it; ask for it with {@code mvn
 * -pl backend test -Dtest=FormatFixtureWriter -Dflink.line=...}, and on 2.0 with {@code
 * -Pcontract}.
 */
class FormatFixtureWriter extends FormatFixture {
    @Test
    void write() throws Exception {
        Path folder = folder(flinkLine());
        assertThat(folder).as("a released format's fixture is never replaced").doesNotExist();

        writeSavepoint(play(THALWEG), folder);
    }
}
