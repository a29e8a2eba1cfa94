package org.thalweg.tool;

import java.io.PrintStream;

/** A command's result. Its fields, by their names, are its JSON form. */
interface Report {
    boolean sound();

    void print(PrintStream out);
}
