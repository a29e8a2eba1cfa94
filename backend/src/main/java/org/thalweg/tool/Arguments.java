package org.thalweg.tool;

import java.util.List;
import org.apache.commons.cli.CommandLine;
import org.apache.commons.cli.DefaultParser;
import org.apache.commons.cli.Option;
import org.apache.commons.cli.Options;
import org.apache.commons.cli.ParseException;
import org.apache.flink.configuration.Configuration;

/** The tool's command line. */
final class Arguments {
    static final String HELP =
            String.join(
                    "\n",
                    "Usage: java -cp \"$FLINK_HOME/lib/*\" org.thalweg.Tool COMMAND [OPTION]... PATH",
                    "",
                    "Reads a checkpoint or native savepoint, and never changes it. PATH is its folder",
                    "or its _metadata file, on any file system that the Flink distribution has.",
                    "",
                    "Commands:",
                    "  inspect       each operator's states, skew over key groups and largest keys",
                    "  verify        read every byte, and name each damaged or missing file",
                    "",
                    "Options:",
                    "  --json        print JSON",
                    "  --top N       how many keys inspect lists per operator (default 10)",
                    "  -D KEY=VALUE  set a Flink option, such as s3.endpoint, over the distribution's",
                    "  -h, --help    print this text",
                    "",
                    "Configuration and plugins come from FLINK_CONF_DIR and FLINK_PLUGINS_DIR, or else",
                    "from the distribution on the class path.",
                    "",
                    "Exit code: 0 if sound, 1 if a file is damaged or missing, 2 for a wrong call.");

    private static final int MOST_KEYS = 1000;

    private final CommandLine line;

    Arguments(String[] arguments) throws WrongCall {
        Options options =
                new Options()
                        .addOption(Option.builder("h").longOpt("help").build())
                        .addOption(Option.builder().longOpt("json").build())
                        .addOption(Option.builder().longOpt("top").hasArg().build())
                        .addOption(Option.builder("D").hasArg().build());
        try {
            line = new DefaultParser().parse(options, arguments);
        } catch (ParseException e) {
            throw new WrongCall(e.getMessage() + ".");
        }
    }

    boolean wantsHelp() {
        return line.hasOption("help") || line.getArgList().indexOf("help") == 0;
    }

    boolean wantsJson() {
        return line.hasOption("json");
    }

    /** Either "inspect" or "verify". */
    String command() throws WrongCall {
        List<String> words = line.getArgList();
        if (words.isEmpty() || !words.get(0).matches("inspect|verify")) {
            throw new WrongCall(
                    "Expected the command inspect or verify"
                            + (words.isEmpty() ? "." : ", not '" + words.get(0) + "'."));
        }
        return words.get(0);
    }

    String path() throws WrongCall {
        List<String> words = line.getArgList();
        if (words.size() != 2 || words.get(1).trim().isEmpty()) {
            throw new WrongCall("Expected one PATH after " + command() + ".");
        }
        return words.get(1);
    }

    int topKeys() throws WrongCall {
        String count = line.getOptionValue("top", "10");
        if (!count.matches("\\d{1,9}") || Integer.parseInt(count) > MOST_KEYS) {
            throw new WrongCall(
                    "--top takes a number from 0 to " + MOST_KEYS + ", not '" + count + "'.");
        }
        return Integer.parseInt(count);
    }

    Configuration overrides() throws WrongCall {
        Configuration overrides = new Configuration();
        for (Option option : line.getOptions()) {
            if ("D".equals(option.getOpt())) {
                String[] pair = option.getValue().split("=", 2);
                if (pair.length != 2) {
                    throw new WrongCall("-D takes KEY=VALUE.");
                }
                overrides.setString(pair[0], pair[1]);
            }
        }
        return overrides;
    }
}
