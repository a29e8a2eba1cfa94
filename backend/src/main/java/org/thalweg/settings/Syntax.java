package org.thalweg.settings;

import java.math.BigDecimal;
import java.time.Duration;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.ResolverStyle;
import java.util.Arrays;
import java.util.Locale;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.util.Preconditions;
import org.apache.flink.util.TimeUtils;

/** The values that a setting allows: how to read one, and how to describe them to a user. */
final class Syntax<T> {
    private static final Pattern SIZE = Pattern.compile("(\\d+(?:\\.\\d+)?)\\h*([a-z]*)");

    /** In "20.000" the point may separate thousands or decimals. */
    private static final Pattern AMBIGUOUS_POINT = Pattern.compile("[1-9]\\d{0,2}\\.\\d{3}");

    private static final DateTimeFormatter LOCAL_TIME =
            DateTimeFormatter.ofPattern("uuuu-M-d H:mm[:ss]", Locale.ROOT)
                    .withResolverStyle(ResolverStyle.STRICT);

    private final String allowed;
    private final Function<String, T> parser;

    /** The parser refuses a value by throwing any unchecked exception. */
    Syntax(String allowed, Function<String, T> parser) {
        this.allowed = allowed;
        this.parser = parser;
    }

    String allowed() {
        return allowed;
    }

    T parse(String text) {
        return parser.apply(text);
    }

    private Syntax<T> where(Predicate<T> condition) {
        return new Syntax<>(
                allowed,
                text -> {
                    T value = parse(text);
                    Preconditions.checkArgument(condition.test(value));
                    return value;
                });
    }

    /** Adds a word that is read in any letter case. */
    Syntax<T> or(String word, T meaning) {
        return new Syntax<>(allowed, text -> word.equalsIgnoreCase(text) ? meaning : parse(text));
    }

    /** Accepts nothing until words are added with {@link #or}. */
    static <T> Syntax<T> words(String allowed) {
        return new Syntax<>(
                allowed,
                text -> {
                    throw new IllegalArgumentException(text);
                });
    }

    static Syntax<Boolean> flag(String allowed) {
        return flag(allowed, true, false);
    }

    /** Takes YAML's other words for true and false too, which Flink hands over as text. */
    static <T> Syntax<T> flag(String allowed, T on, T off) {
        return Syntax.<T>words(allowed)
                .or("true", on)
                .or("yes", on)
                .or("on", on)
                .or("false", off)
                .or("no", off)
                .or("off", off);
    }

    static Syntax<Boolean> flag() {
        return flag("true or false");
    }

    static <E extends Enum<E>> Syntax<E> oneOf(Class<E> type) {
        String names =
                Arrays.stream(type.getEnumConstants())
                        .map(Enum::name)
                        .collect(Collectors.joining(", "));
        return new Syntax<>(
                names.replaceFirst(", (\\w+)$", " or $1"),
                text -> Enum.valueOf(type, text.toUpperCase(Locale.ROOT)));
    }

    static Syntax<Long> count(long least) {
        return new Syntax<>("a whole number from " + least, text -> number(text).longValueExact())
                .where(value -> value >= least);
    }

    static Syntax<Integer> count(int least, int most) {
        return new Syntax<>(
                        "a whole number from " + least + " to " + most,
                        text -> number(text).intValueExact())
                .where(value -> value >= least && value <= most);
    }

    static Syntax<Double> ratioOrNever() {
        return new Syntax<>(
                        "a number from 0 to 1, or -1 for never",
                        text -> new BigDecimal(text).doubleValue())
                .where(value -> value == -1 || (value >= 0 && value <= 1));
    }

    static Syntax<MemorySize> size(String example) {
        return new Syntax<>("a size, such as " + example, Syntax::parseSize);
    }

    static Syntax<MemorySize> size(String example, String least) {
        long leastBytes = MemorySize.parseBytes(least);
        return new Syntax<>(
                        "a size of at least " + least + ", such as " + example, Syntax::parseSize)
                .where(size -> size.getBytes() >= leastBytes);
    }

    /** "None" is read as zero. A typed 0 is refused, as it could mean "at once" or "never". */
    static Syntax<Duration> lifetime() {
        return new Syntax<>(
                        "milliseconds above 0, a duration such as 36 h, or -1 for none",
                        Syntax::parseDuration)
                .where(duration -> duration.toMillis() > 0)
                .or("-1", Duration.ZERO);
    }

    static Syntax<LocalDateTime> localTime() {
        return new Syntax<>(
                "a time as yyyy-MM-dd HH:mm:ss",
                text ->
                        LocalDateTime.parse(
                                text.replace('/', '-').replaceFirst("T|\\h+", " "), LOCAL_TIME));
    }

    private static BigDecimal number(String text) {
        Preconditions.checkArgument(!AMBIGUOUS_POINT.matcher(text).matches());
        return new BigDecimal(text.replace("_", ""));
    }

    /** Flink's units, and beyond them fractions and the spelling "GiB". */
    private static MemorySize parseSize(String text) {
        Matcher size = SIZE.matcher(text.toLowerCase(Locale.ROOT));
        Preconditions.checkArgument(size.matches());
        long unitBytes =
                MemorySize.parseBytes("1" + size.group(2).replaceFirst("^([kmgt])ib?$", "$1"));
        BigDecimal bytes = number(size.group(1)).multiply(BigDecimal.valueOf(unitBytes));
        return new MemorySize(bytes.toBigInteger().longValueExact());
    }

    private static Duration parseDuration(String text) {
        return text.matches("[\\d_.]+([eE]\\+?\\d{1,2})?")
                ? Duration.ofMillis(number(text).longValueExact())
                : TimeUtils.parseDuration(text.replaceAll("\\h", " "));
    }
}
