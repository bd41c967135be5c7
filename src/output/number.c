#include "output/number.h"

#include "base/clock.h"

static void write_padded(FILE *out, uint64_t value, int least_digits)
{
    char digits[20];
    int count = 0;
    do {
        digits[count++] = (char)('0' + value % 10);
        value /= 10;
    } while (value > 0 || count < least_digits);
    while (count > 0)
        putc_unlocked(digits[--count], out);
}

/* Returns the magnitude. */
static uint64_t write_sign(FILE *out, int64_t value)
{
    if (value >= 0)
        return (uint64_t)value;
    putc_unlocked('-', out);
    return -(uint64_t)value;
}

void number_write_uint(FILE *out, uint64_t value)
{
    write_padded(out, value, 1);
}

void number_write_int(FILE *out, int64_t value)
{
    write_padded(out, write_sign(out, value), 1);
}

void number_write_seconds(FILE *out, int64_t ns)
{
    uint64_t magnitude = write_sign(out, ns);
    uint64_t fraction = magnitude % NS_PER_SECOND;
    write_padded(out, magnitude / NS_PER_SECOND, 1);
    putc_unlocked('.', out);
    if (fraction % NS_PER_US == 0)
        write_padded(out, fraction / NS_PER_US, 6);
    else
        write_padded(out, fraction, 9);
}
