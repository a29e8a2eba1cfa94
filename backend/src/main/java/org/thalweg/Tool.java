package org.thalweg;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import org.apache.flink.annotation.PublicEvolving;
import org.thalweg.tool.CommandRunner;

/** Inspects and verifies checkpoints: {@code java -cp "$FLINK_HOME/lib/*" org.thalweg.Tool}. */
@PublicEvolving
public final class Tool {
    private Tool() {}

    @SuppressWarnings("SystemConsoleNull") // Console.isTerminal needs Java 22.
    public static void main(String[] arguments) throws IOException {
        PrintStream out = new PrintStream(new FileOutputStream(FileDescriptor.out), true, "UTF-8");
        PrintStream err = new PrintStream(new FileOutputStream(FileDescriptor.err), true, "UTF-8");
        // Unconfigured, log4j writes to standard output, where it would spoil the JSON.
        System.setOut(err);
        System.exit(new CommandRunner(out, err, System.console() != null).run(arguments));
    }
}
