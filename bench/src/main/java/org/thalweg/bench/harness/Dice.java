package org.thalweg.bench.harness;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** Random values as pure functions of a seed and a position, so that any can be made again. */
public final class Dice {
    private static final long GOLDEN_GAMMA = 0x9e3779b97f4a7c15L;
    private static final long EVEN_BYTES = 0x00ff00ff00ff00ffL;
    private static final long EIGHT_AS = 0x6161616161616161L;
    private static final VarHandle LONGS =
            MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    private Dice() {}

    /** SplitMix64. For one seed, no two positions give the same value. */
    public static long roll(long seed, long position) {
        long z = seed + (position + 1) * GOLDEN_GAMMA;
        z = (z ^ (z >>> 30)) * 0xbf58476d1ce4e5b9L;
        z = (z ^ (z >>> 27)) * 0x94d049bb133111ebL;
        return z ^ (z >>> 31);
    }

    /** Uniform below the bound, from the roll's high bits. */
    public static long below(long roll, long bound) {
        return Math.multiplyHigh(roll >>> 1, bound << 1);
    }

    /** Below the bound by Zipf's law: a value's chance falls as one over its rank. */
    public static long skewedBelow(long roll, long bound) {
        return Math.min(bound - 1, (long) Math.pow(bound + 1.0, fraction(roll)) - 1);
    }

    public static double fraction(long roll) {
        return (roll >>> 11) * 0x1p-53;
    }

    /** Writes random letters, eight at a time, so the length is rounded up to a multiple of 8. */
    public static void letters(long roll, byte[] target, int length) {
        for (int offset = 0; offset < length; offset += 8) {
            long bits = roll(roll, offset);
            long even = (((bits & EVEN_BYTES) * 26) >>> 8) & EVEN_BYTES;
            long odd = (((bits >>> 8) & EVEN_BYTES) * 26) & ~EVEN_BYTES;
            LONGS.set(target, offset, (even | odd) + EIGHT_AS);
        }
    }

    /** A new array of letters. The length is a multiple of 8. */
    public static byte[] letters(long roll, int length) {
        byte[] letters = new byte[length];
        letters(roll, letters, length);
        return letters;
    }

    /** A cheap fingerprint of a value of at least 8 bytes: its length and both of its ends. */
    public static long fingerprint(byte[] value) {
        long first = (long) LONGS.get(value, 0);
        long last = (long) LONGS.get(value, value.length - 8);
        return roll(first + value.length, last);
    }
}
