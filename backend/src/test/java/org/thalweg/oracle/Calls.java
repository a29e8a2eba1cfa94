package org.thalweg.oracle;

/** The calls that can be made on one state or timer queue. */
interface Calls {
    String name();

    /** Makes a random call, or a few that belong together. */
    void call(Step step) throws Exception;

    /** Reads all that the job holds in this state. */
    void readEverything(Step step) throws Exception;
}
