package org.thalweg.line;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.apache.flink.configuration.IllegalConfigurationException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class VersionCheckTest {
    @ParameterizedTest
    @ValueSource(strings = {"1.2", "1.19", "2.4", "2.30"})
    void refusesAFlinkThatNoJarServes(String version) {
        assertThatThrownBy(() -> VersionCheck.run(version))
                .isInstanceOf(IllegalConfigurationException.class)
                .hasMessageContaining("this is Flink " + version + ".");
    }
}
