package org.thalweg.cluster;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.lib.NumberSequenceSource;
import org.apache.flink.api.connector.source.lib.util.IteratorSourceReader;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.util.NumberSequenceIterator;

/** The numbers below {@link #END}, as far as the test has let them through. Parallelism 1. */
final class GatedNumbers extends NumberSequenceSource {
    static final long END = 24_000;

    private static final long serialVersionUID = 1L;

    static volatile long gate;

    /** The number at which the source last had to wait. */
    static volatile long waitingAt;

    GatedNumbers() {
        super(0, END - 1);
    }

    static void closeGate() {
        gate = 0;
        waitingAt = -1;
    }

    @Override
    public SourceReader<Long, NumberSequenceSplit> createReader(SourceReaderContext context) {
        return new IteratorSourceReader<Long, NumberSequenceIterator, NumberSequenceSplit>(
                context) {
            @Override
            public InputStatus pollNext(ReaderOutput<Long> output) {
                if (iterator != null && iterator.hasNext() && iterator.getCurrent() >= gate) {
                    waitingAt = iterator.getCurrent();
                    return InputStatus.NOTHING_AVAILABLE;
                }
                if (iterator == null && tryMoveToNextSplit() == InputStatus.MORE_AVAILABLE) {
                    return InputStatus.MORE_AVAILABLE;
                }
                return super.pollNext(output);
            }

            @Override
            public CompletableFuture<Void> isAvailable() {
                return new CompletableFuture<Void>()
                        .completeOnTimeout(null, 2, TimeUnit.MILLISECONDS);
            }
        };
    }
}
