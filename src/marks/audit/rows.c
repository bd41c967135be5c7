#include "marks/audit/rows.h"

#include "system/kernel.h"

#include <fcntl.h>
#include <math.h>
#include <sys/param.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Rows of tokens begin alike and end in padding, so more of them is read. */
enum { PIECES = 16, PIECE_BYTES = 256, WHOLE_TOKEN_BYTES = 256 * 1024 };

#define X(constant, name, bytes) bytes,
static const uint8_t TYPE_BYTES[VALUE_TYPES] = {EVERY_VALUE_TYPE(X)};
#undef X

/* A job's arrays may be unaligned. */
#define UNALIGNED __attribute__((aligned(1), may_alias))
typedef uint16_t UNALIGNED any_u16;
typedef int16_t UNALIGNED any_i16;
typedef uint32_t UNALIGNED any_u32;
typedef int32_t UNALIGNED any_i32;
typedef uint64_t UNALIGNED any_u64;
typedef int64_t UNALIGNED any_i64;
typedef float UNALIGNED any_float;
typedef double UNALIGNED any_double;

size_t rows_row_bytes(const struct rows *rows)
{
    return (size_t)rows->elements * TYPE_BYTES[rows->type];
}

bool rows_are_mapped(const struct rows *rows)
{
    enum { IS_FILES_BIT = 61, IS_PRESENT_BIT = 63 };
    uint64_t entry = 0;
    long pagemap = KERNEL(SYS_openat, AT_FDCWD, "/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    if (pagemap < 0)
        return true;
    KERNEL(SYS_pread64, pagemap, &entry, sizeof entry,
           (uintptr_t)rows->start / (uintptr_t)getpagesize() * sizeof entry);
    KERNEL(SYS_close, pagemap);
    return !(entry >> IS_PRESENT_BIT) || entry >> IS_FILES_BIT & 1;
}

static bool holds_tokens(const struct rows *rows)
{
    return type_is_integer(rows->type) && TYPE_BYTES[rows->type] > 1;
}

bool rows_are_sampled(const struct rows *rows)
{
    return rows_row_bytes(rows) > (holds_tokens(rows) ? WHOLE_TOKEN_BYTES : PIECES * PIECE_BYTES);
}

/* The step is odd in units of 8 bytes, so the pieces of an image lie in different columns. */
static const char *piece_of(const struct rows *rows, const char *row, size_t index)
{
    size_t step = ((rows_row_bytes(rows) - PIECE_BYTES) / (PIECES - 1) / 8 - 1) | 1;
    return row + index * step * 8;
}

/* How many values equal the first, going one way. A row is periodic for as long as its run lasts.
 */
static size_t run_length(const char *row, size_t bytes, size_t size, bool is_from_end)
{
    enum { STEP = 64 };
    size_t same = 0, most = bytes - size;
    for (size_t step = STEP; step >= size; step = step > size ? size : 0)
        for (; same + step <= most; same += step) {
            const char *at = is_from_end ? row + most - same - step : row + same;
            if (memcmp(at, at + size, step) != 0)
                break;
        }
    return same / size + 1;
}

size_t row_padding(const struct rows *rows, const char *row)
{
    size_t bytes = rows_row_bytes(rows), size = TYPE_BYTES[rows->type];
    size_t run = MAX(run_length(row, bytes, size, false), run_length(row, bytes, size, true));
    return run > 1 && run < (size_t)rows->elements ? run : 0;
}

/* A batch is padded to its longest row, so one sample's padding differs from batch to batch. One
 * value of each run stays. */
static uint64_t fingerprint_of_tokens(const struct rows *rows, const char *row)
{
    size_t bytes = rows_row_bytes(rows), size = TYPE_BYTES[rows->type];
    bytes -= (run_length(row, bytes, size, true) - 1) * size;
    size_t skipped = (run_length(row, bytes, size, false) - 1) * size;
    return XXH3_64bits(row + skipped, bytes - skipped);
}

static uint64_t fingerprint_of_pieces(const struct rows *rows, const char *row)
{
    uint64_t hashes[PIECES];
    size_t changes = 0;
    for (size_t i = 0; i < PIECES; i++)
        for (size_t line = 0; line <= PIECE_BYTES; line += 64)
            __builtin_prefetch(piece_of(rows, row, i) + line);
    for (size_t i = 0; i < PIECES; i++) {
        hashes[i] = XXH3_64bits(piece_of(rows, row, i), PIECE_BYTES);
        changes += i > 0 && hashes[i] != hashes[i - 1];
    }
    return changes > 0 ? XXH3_64bits(hashes, sizeof hashes)
                       : XXH3_64bits(row, rows_row_bytes(rows));
}

void rows_add_fingerprints(const struct rows *rows, uint64_t factor, uint64_t *sums)
{
    enum { LEAST_PADDED_ELEMENTS = 16 };
    const struct rows own = *rows; /* which `sums` cannot alias */
    size_t bytes = rows_row_bytes(&own);
    bool is_sampled = rows_are_sampled(&own);
    bool is_padded = holds_tokens(&own) && own.elements >= LEAST_PADDED_ELEMENTS;
    for (int64_t i = 0; i < own.count; i++) {
        const char *row = rows_at(&own, i);
        sums[i] += factor * (is_sampled  ? fingerprint_of_pieces(&own, row)
                             : is_padded ? fingerprint_of_tokens(&own, row)
                                         : XXH3_64bits(row, bytes));
    }
}

/* NaN and infinity have every bit of the exponent set, so adding one to it carries into the sign.
 * This form is vectorised. */
static bool are_finite(int64_t type, const char *values, size_t bytes)
{
    if (TYPE_BYTES[type] == 2) {
        uint16_t exponent = type == VALUE_FLOAT16 ? 0x7c00 : 0x7f80, carried = 0;
        for (size_t i = 0; i < bytes / 2; i++)
            carried |=
                (uint16_t)((((const any_u16 *)values)[i] & exponent) + (exponent & -exponent));
        return !(carried >> 15);
    }
    uint64_t exponents = type == VALUE_FLOAT32 ? 0x7f8000007f800000U : 0x7ff0000000000000U;
    uint64_t ones = type == VALUE_FLOAT32 ? 0x0080000000800000U : 0x0010000000000000U, carried = 0;
    for (size_t i = 0; i < bytes / 8; i++)
        carried |= (((const any_u64 *)values)[i] & exponents) + ones;
    if (bytes % 8)
        carried |= (*(const any_u32 *)(values + bytes - 4) & exponents) + ones;
    return !(carried & 0x8000000080000000U);
}

static unsigned oddities_in(int64_t type, const char *values, size_t bytes)
{
    enum { AT_ONCE = 256 };
    unsigned found = 0;
    size_t size = TYPE_BYTES[type], count = are_finite(type, values, bytes) ? 0 : bytes / size;
    for (size_t done = 0; done < count; done += AT_ONCE) {
        double loaded[AT_ONCE];
        size_t part = MIN(count - done, AT_ONCE);
        values_load(type, values + done * size, part, loaded);
        for (size_t i = 0; i < part; i++)
            found |= isnan(loaded[i])    ? HAS_NAN
                     : !isinf(loaded[i]) ? 0
                     : loaded[i] > 0     ? HAS_INFINITY
                                         : HAS_MINUS_INFINITY;
    }
    return found;
}

unsigned row_oddities(const struct rows *rows, const char *row, bool reads_all)
{
    if (reads_all || !rows_are_sampled(rows))
        return oddities_in(rows->type, row, rows_row_bytes(rows));
    unsigned found = 0;
    for (size_t i = 0; i < PIECES; i++)
        found |= oddities_in(rows->type, piece_of(rows, row, i), PIECE_BYTES);
    return found;
}

bool rows_are_plainly_finite(const struct rows *rows)
{
    size_t bytes = rows_row_bytes(rows);
    return !type_is_real(rows->type) ||
           (!rows_are_sampled(rows) && rows->stride_bytes == (int64_t)bytes &&
            are_finite(rows->type, rows->start, bytes * (size_t)rows->count));
}

static double real_of_half(uint16_t bits)
{
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double size = exponent == 31  ? (fraction ? NAN : INFINITY)
                  : exponent == 0 ? fraction * 0x1p-24
                                  : (fraction + 1024) * (double)(1U << exponent) * 0x1p-25;
    return bits >> 15 ? -size : size;
}

static double real_of_bfloat(uint16_t bits)
{
    float real;
    memcpy(&real, &(uint32_t){(uint32_t)bits << 16}, sizeof real);
    return real;
}

void values_load(int64_t type, const char *values, size_t count, double *out)
{
#define LOAD(constant, stored, convert) \
    case VALUE_##constant: \
        for (size_t i = 0; i < count; i++) \
            out[i] = convert(((const stored *)values)[i]); \
        return
    switch (type) {
        LOAD(INT8, int8_t, (double));
        LOAD(UINT16, any_u16, (double));
        LOAD(INT16, any_i16, (double));
        LOAD(UINT32, any_u32, (double));
        LOAD(INT32, any_i32, (double));
        LOAD(UINT64, any_u64, (double));
        LOAD(INT64, any_i64, (double));
        LOAD(FLOAT16, any_u16, real_of_half);
        LOAD(BFLOAT16, any_u16, real_of_bfloat);
        LOAD(FLOAT32, any_float, (double));
        LOAD(FLOAT64, any_double, (double));
    default:
        for (size_t i = 0; i < count; i++)
            out[i] = ((const uint8_t *)values)[i];
    }
}
