package org.thalweg.settings;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.flink.configuration.ConfigOption;
import org.junit.jupiter.api.Test;
import org.thalweg.ThalwegOptions;

/** Generates the tables of docs/configuration.md. The text above them is written by hand. */
class ReferencePageTest {
    private static final Path PAGE = Path.of("../docs/configuration.md");
    private static final String MARK =
            "<!-- ReferencePageTest generates the rest from ThalwegOptions. -->\n";

    @Test
    void thePageIsCurrent() throws Exception {
        String page = Files.readString(PAGE);
        String current =
                page.substring(0, page.indexOf(MARK)) + MARK + options() + fallbacks() + idleKeys();
        if (Boolean.getBoolean("docs.write")) {
            Files.writeString(PAGE, current);
        }
        assertThat(Files.readString(PAGE))
                .as("To regenerate: mvn -pl backend test -Dtest=ReferencePageTest -Ddocs.write")
                .isEqualTo(current);
    }

    @Test
    void everyOptionIsRead() throws Exception {
        List<Object> declared = new ArrayList<>();
        for (Field field : ThalwegOptions.class.getFields()) {
            if (field.getType() == ConfigOption.class) {
                declared.add(field.get(null));
            }
        }
        assertThat(Catalog.OWN.stream().<Object>map(Setting::option))
                .containsExactlyInAnyOrderElementsOf(declared);
    }

    private static String options() {
        StringBuilder table =
                table(
                        "Options",
                        "Each key starts with `" + ThalwegOptions.PREFIX + "`.",
                        "Key",
                        "Default",
                        "Values",
                        "Meaning");
        for (Setting<?> setting : Catalog.OWN) {
            ConfigOption<?> option = setting.option();
            table.append(
                    row(
                            ownKey(setting),
                            option.hasDefaultValue() ? option.defaultValue().toString() : "unset",
                            setting.syntax(option.key()).allowed(),
                            setting.description()));
        }
        return table.toString();
    }

    private static String fallbacks() {
        StringBuilder table =
                table(
                        "Keys of RocksDB, Gemini and OmniStateStore",
                        "Each stands for an option above, and takes the same values unless others are given.",
                        "Key",
                        "Option",
                        "Values");
        List<String> rows = new ArrayList<>();
        for (Setting<?> setting : Catalog.OWN) {
            Syntax<?> own = setting.syntax(setting.option().key());
            setting.keys().stream()
                    .skip(1)
                    .forEach(
                            key ->
                                    rows.add(
                                            row(
                                                    code(setting, key),
                                                    ownKey(setting),
                                                    setting.syntax(key).equals(own)
                                                            ? ""
                                                            : setting.syntax(key).allowed())));
        }
        return table + rows.stream().sorted().collect(Collectors.joining());
    }

    private static String idleKeys() {
        StringBuilder table =
                table(
                        "Keys with no effect",
                        "These are accepted if their value is well formed, and logged once.",
                        "Key",
                        "Reason");
        Catalog.IDLE.forEach(
                setting ->
                        table.append(
                                row(code(setting, setting.option().key()), setting.description())));
        return table.toString();
    }

    private static String ownKey(Setting<?> setting) {
        return code(setting, setting.option().key().substring(ThalwegOptions.PREFIX.length()));
    }

    private static String code(Setting<?> setting, String key) {
        return "`" + key + (Catalog.NUMBERED.contains(setting) ? ".N`" : "`");
    }

    private static StringBuilder table(String title, String introduction, String... columns) {
        return new StringBuilder("\n## " + title + "\n\n" + introduction + "\n\n")
                .append(row(columns))
                .append("|---".repeat(columns.length))
                .append("|\n");
    }

    private static String row(String... cells) {
        return "| " + String.join(" | ", cells) + " |\n";
    }
}
