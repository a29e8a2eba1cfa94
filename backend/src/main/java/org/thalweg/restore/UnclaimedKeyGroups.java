package org.thalweg.restore;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.apache.flink.runtime.state.KeyGroupRange;

/**
 * Gives each key group of a store to the first handle that asks for it.
 *
 * <p>Handles overlap under Flink's changelog. After a rescale, a subtask that has not materialized
 * yet still lists the whole handle that it started from, beside its neighbour's newer one. Reading
 * both would bring back the keys that the neighbour has deleted.
 */
final class UnclaimedKeyGroups {
    private final BitSet unclaimed = new BitSet();

    UnclaimedKeyGroups(KeyGroupRange keyGroups) {
        unclaimed.set(keyGroups.getStartKeyGroup(), keyGroups.getEndKeyGroup() + 1);
    }

    List<KeyGroupRange> claim(KeyGroupRange wanted) {
        List<KeyGroupRange> claimed = new ArrayList<>();
        int first = unclaimed.nextSetBit(wanted.getStartKeyGroup());
        while (first >= 0 && first <= wanted.getEndKeyGroup()) {
            int last = Math.min(unclaimed.nextClearBit(first) - 1, wanted.getEndKeyGroup());
            claimed.add(KeyGroupRange.of(first, last));
            unclaimed.clear(first, last + 1);
            first = unclaimed.nextSetBit(last);
        }
        return claimed;
    }
}
