package org.thalweg.tool;

import java.io.IOException;
import java.io.PrintStream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.annotation.JsonAutoDetect.Visibility;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.annotation.PropertyAccessor;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.core.json.JsonWriteFeature;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.thalweg.engine.EngineException;
import org.thalweg.text.Printable;

/** Runs one command line. The result goes to {@code out}, and everything else to {@code err}. */
@Internal
public final class CommandRunner {
    private static final int SOUND = 0;
    private static final int DAMAGED = 1;
    private static final int WRONG_CALL = 2;

    private final PrintStream out;
    private final PrintStream err;
    private final boolean onTerminal;

    public CommandRunner(PrintStream out, PrintStream err, boolean onTerminal) {
        this.out = out;
        this.err = err;
        this.onTerminal = onTerminal;
    }

    /** Returns the exit code. */
    public int run(String... words) {
        try {
            Arguments arguments = new Arguments(words);
            if (arguments.wantsHelp()) {
                out.println(Arguments.HELP);
                return SOUND;
            }
            Report report = execute(arguments);
            if (arguments.wantsJson()) {
                out.println(json(report));
            } else {
                report.print(out);
            }
            return report.sound() ? SOUND : DAMAGED;
        } catch (WrongCall e) {
            err.println(Printable.of(Reason.of(e)));
            err.println("See --help.");
            return WRONG_CALL;
        } catch (IOException | EngineException e) {
            err.println(Printable.of(Reason.of(e)));
            err.println("The command verify names every damaged or missing file.");
            return DAMAGED;
        } catch (RuntimeException | Error e) {
            // Left uncaught, it would end the JVM with the code that means damage.
            e.printStackTrace(err);
            return WRONG_CALL;
        }
    }

    private Report execute(Arguments arguments) throws WrongCall, IOException {
        String command = arguments.command();
        String path = arguments.path();
        int topKeys = arguments.topKeys();
        Distribution.start(arguments.overrides());
        Checkpoint checkpoint = Checkpoint.at(path);
        try (Progress progress = new Progress(err, onTerminal)) {
            return command.equals("verify")
                    ? new Verifier(checkpoint, progress).run()
                    : Inspector.run(checkpoint, topKeys, progress);
        }
    }

    private static String json(Report report) throws IOException {
        return new ObjectMapper()
                .setVisibility(PropertyAccessor.ALL, Visibility.NONE)
                .setVisibility(PropertyAccessor.FIELD, Visibility.ANY)
                .writerWithDefaultPrettyPrinter()
                .with(JsonWriteFeature.ESCAPE_NON_ASCII)
                .writeValueAsString(report);
    }
}
