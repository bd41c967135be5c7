#include "base/units.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static struct units three_digits(double value, const char *unit)
{
    struct units result;
    int decimals = value < 9.995 ? 2 : value < 99.95;
    snprintf(result.text, sizeof result.text, "%.*f %s", decimals, value, unit);
    return result;
}

struct units units_bytes(uint64_t bytes)
{
    static const char *const NAMES[] = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    if (bytes < KIB) {
        struct units result;
        snprintf(result.text, sizeof result.text, "%" PRIu64 " B", bytes);
        return result;
    }
    double value = (double)bytes / 1024;
    size_t unit = 0;
    while (value >= 1023.5) {
        value /= 1024;
        unit++;
    }
    return three_digits(value, NAMES[unit]);
}

struct units units_count(uint64_t count)
{
    char digits[32];
    char *start = digits + sizeof digits;
    for (int place = 0; count > 0 || place == 0; place++, count /= 10) {
        if (place > 0 && place % 3 == 0)
            *--start = ',';
        *--start = (char)('0' + count % 10);
    }
    struct units result = {{0}};
    memcpy(result.text, start, (size_t)(digits + sizeof digits - start));
    return result;
}

struct units units_plural(uint64_t count, const char *noun)
{
    const char *ending = noun[strlen(noun) - 1] == 's' ? "es" : "s";
    struct units result;
    snprintf(result.text, sizeof result.text, "%.26s %.32s%s", units_count(count).text, noun,
             count == 1 ? "" : ending);
    return result;
}

struct units units_seconds(double seconds)
{
    if (seconds <= 0)
        return (struct units){"0 s"};
    if (seconds < 999.5e-6)
        return three_digits(seconds * 1e6, "us");
    if (seconds < 999.5e-3)
        return three_digits(seconds * 1e3, "ms");
    if (seconds < 119.5)
        return three_digits(seconds, "s");
    struct units result;
    uint64_t whole = (uint64_t)(seconds + 0.5);
    if (whole < 3600)
        snprintf(result.text, sizeof result.text, "%" PRIu64 " min %02" PRIu64 " s", whole / 60,
                 whole % 60);
    else
        snprintf(result.text, sizeof result.text, "%" PRIu64 " h %02" PRIu64 " min", whole / 3600,
                 whole / 60 % 60);
    return result;
}

struct units units_share(double part, double all)
{
    double percent = all > 0 ? 100 * part / all : 0;
    if (percent > 0 && percent < 0.5)
        return (struct units){"<1%"};
    if (percent >= 99.5 && percent < 100)
        return (struct units){">99%"};
    struct units result;
    snprintf(result.text, sizeof result.text, "%.0f%%", percent);
    return result;
}

bool units_parse_bytes(const char *text, uint64_t *bytes)
{
    static const char PREFIXES[] = "KMGT";
    const char *number_end = text + strspn(text, "0123456789.");
    char *end;
    long double value = strtold(text, &end);
    if (end == text || end != number_end)
        return false;
    end += strspn(end, " ");
    const char *prefix = *end ? strchr(PREFIXES, toupper((unsigned char)*end)) : NULL;
    if (prefix) {
        end++;
        bool decimal = strcasecmp(end, "B") == 0;
        if (!decimal && *end && strcasecmp(end, "iB") != 0)
            return false;
        for (const char *power = PREFIXES; power <= prefix; power++)
            value *= decimal ? 1000 : 1024;
    } else if (*end && strcasecmp(end, "B") != 0) {
        return false;
    }
    if (value >= 0x1p63L)
        return false;
    *bytes = (uint64_t)value;
    return true;
}
