#include "bench/entropy.h"

#include "bench/vector.h"

#include <jerror.h>

void entropy_free(struct entropy_decoder *entropy)
{
    buffer_free(&entropy->scan);
}

#if defined(LIBJPEG_TURBO_VERSION) && __has_include(<jpegint.h>)

#include <jpegint.h>

enum {
    END_OF_BLOCK_ZEROS = DCTSIZE2,
    /* The reader is checked after each MCU, whose symbols take under four bytes each. */
    PADDING_BYTES = D_MAX_BLOCKS_IN_MCU * DCTSIZE2 * 4 + 16,
};

/* From the order in the file to rows and columns. A run past the end lands on the last coefficient,
 * as in libjpeg. So does the end of a block, which stores a zero where nothing has been stored. */
// clang-format off
static const uint8_t POSITIONS[DCTSIZE2 + END_OF_BLOCK_ZEROS] = {
     0,  1,  8, 16,  9,  2,  3, 10, 17, 24, 32, 25, 18, 11,  4,  5,
    12, 19, 26, 33, 40, 48, 41, 34, 27, 20, 13,  6,  7, 14, 21, 28,
    35, 42, 49, 56, 57, 50, 43, 36, 29, 22, 15, 23, 30, 37, 44, 51,
    58, 59, 52, 45, 38, 31, 39, 46, 53, 60, 61, 54, 47, 55, 62, 63,
    [DCTSIZE2 ... DCTSIZE2 + END_OF_BLOCK_ZEROS - 1] = 63};
// clang-format on

static struct huffman_symbol symbol_of(uint8_t byte, unsigned code_bits)
{
    unsigned value_bits = byte & 15U, zeros = byte >> 4;
    if (value_bits == 0 && zeros != 15)
        zeros = END_OF_BLOCK_ZEROS;
    return (struct huffman_symbol){(uint8_t)(code_bits + value_bits), (uint8_t)code_bits,
                                   (uint8_t)value_bits, (uint8_t)zeros};
}

/* libjpeg has refused the table already if its codes do not fit their lengths. */
static void build_table(struct huffman_table *table, const JHUFF_TBL *source)
{
    if (table->built && memcmp(table->source.bits, source->bits, sizeof source->bits) == 0 &&
        memcmp(table->source.huffval, source->huffval, sizeof source->huffval) == 0)
        return;
    *table = (struct huffman_table){.source = *source, .built = true};
    uint32_t code = 0, index = 0;
    for (unsigned length = 1; length <= HUFFMAN_LONGEST_BITS; length++, code *= 2) {
        table->index_offset[length] = (int32_t)index - (int32_t)code;
        for (unsigned i = 0; i < source->bits[length]; i++, code++, index++) {
            table->by_index[index] = symbol_of(source->huffval[index], length);
            if (length > HUFFMAN_LOOKUP_BITS)
                continue;
            unsigned spare_bits = HUFFMAN_LOOKUP_BITS - length;
            for (uint32_t spare = 0; spare < 1U << spare_bits; spare++)
                table->by_first_bits[code << spare_bits | spare] = table->by_index[index];
        }
        table->code_end[length] = code << (HUFFMAN_LONGEST_BITS - length);
    }
}

static __attribute__((noinline)) struct huffman_symbol
find_long_code(j_decompress_ptr decoder, const struct huffman_table *table, uint64_t bits)
{
    uint32_t first = (uint32_t)(bits >> (64 - HUFFMAN_LONGEST_BITS));
    for (unsigned length = HUFFMAN_LOOKUP_BITS + 1; length <= HUFFMAN_LONGEST_BITS; length++)
        if (first < table->code_end[length])
            return table->by_index[(int32_t)(first >> (HUFFMAN_LONGEST_BITS - length)) +
                                   table->index_offset[length]];
    WARNMS(decoder, JWRN_HUFF_BAD_CODE);
    return symbol_of(0, HUFFMAN_LONGEST_BITS);
}

/* Gives the symbol, and the signed value that follows it.
 *
 * A symbol takes at most 31 bits of the 56 or more that a refill leaves, so the next look-up need
 * not wait for the next refill. The time for a symbol is then one load and two shifts. */
KERNEL struct huffman_symbol read_symbol(j_decompress_ptr decoder, struct bit_reader *reader,
                                         const struct huffman_table *table, int *value)
{
    struct huffman_symbol symbol = table->by_first_bits[reader->bits >> (64 - HUFFMAN_LOOKUP_BITS)];
    uint64_t word;
    memcpy(&word, reader->next, sizeof word);
    uint64_t bits = reader->bits | __builtin_bswap64(word) >> reader->count;
    reader->next += (63 - reader->count) / 8;
    if (__builtin_expect(symbol.total_bits == 0, 0))
        symbol = find_long_code(decoder, table, bits);
    reader->bits = bits << symbol.total_bits;
    reader->count = (reader->count | 56) - symbol.total_bits;

    /* A value whose first bit is 0 is negative, and stored with its bits inverted. */
    uint64_t rest = bits << symbol.code_bits;
    uint64_t negative = (rest >> 63) - 1;
    uint64_t magnitude = (rest ^ negative) >> 1 >> (63 - symbol.value_bits);
    *value = (int)((magnitude ^ negative) - negative);
    return symbol;
}

/* Each coefficient is stored one symbol late. Where the processor may not let a load pass a store
 * whose address is unknown, as in many virtual machines, the next look-up would otherwise wait. */
KERNEL void read_block(j_decompress_ptr decoder, struct bit_reader *reader,
                       const struct huffman_table *table, JCOEF dc, JCOEF *coefficients)
{
    size_t position = 0;
    JCOEF pending = dc;
    for (unsigned k = 1; k < DCTSIZE2; k++) {
        int value;
        k += read_symbol(decoder, reader, table, &value).zeros;
        size_t next_position = POSITIONS[k];
        coefficients[position] = pending;
        position = next_position;
        pending = (JCOEF)value;
    }
    coefficients[position] = pending;
}

/* `blocks`, which libjpeg has zeroed, is NULL in the rows above a crop. */
KERNEL void read_mcu(j_decompress_ptr decoder, JBLOCKROW *blocks)
{
    struct entropy_decoder *entropy = decoder->client_data;
    struct bit_reader reader = entropy->reader;
    bool wanted = blocks && entropy->column >= entropy->first_column &&
                  entropy->column <= entropy->last_column;
    entropy->column = entropy->column + 1 < decoder->MCUs_per_row ? entropy->column + 1 : 0;
    for (int block = 0; block < decoder->blocks_in_MCU; block++) {
        const struct block_tables *tables = &entropy->blocks[block];
        int value;
        read_symbol(decoder, &reader, tables->dc, &value);
        unsigned dc = *tables->last_dc += (unsigned)value;
        if (wanted)
            read_block(decoder, &reader, tables->ac, (JCOEF)dc, *blocks[block]);
        else
            for (unsigned k = 1; k < DCTSIZE2; k++)
                k += read_symbol(decoder, &reader, tables->ac, &value).zeros;
    }
    entropy->reader = reader;
    size_t bits_read = (size_t)(reader.next - entropy->scan.bytes) * 8 - reader.count;
    if (bits_read > entropy->scan.size * 8)
        ERREXIT(decoder, JWRN_HIT_MARKER);
}

WIDE_VECTORS static boolean read_mcu_wide(j_decompress_ptr decoder, JBLOCKROW *blocks)
{
    read_mcu(decoder, blocks);
    return TRUE;
}

static boolean read_mcu_baseline(j_decompress_ptr decoder, JBLOCKROW *blocks)
{
    read_mcu(decoder, blocks);
    return TRUE;
}

/* In a scan 0xff is followed by a 0 that is not data. With anything else it starts a marker. */
static bool unstuff(struct buffer *scan, const uint8_t *next, size_t size)
{
    const uint8_t *end = next + size;
    scan->size = 0;
    uint8_t *out = buffer_grow(scan, size + PADDING_BYTES);
    if (!out)
        return false;
    for (;;) {
        const uint8_t *mark = memchr(next, 0xff, (size_t)(end - next));
        out = mempcpy(out, next, (size_t)((mark ? mark : end) - next));
        while (mark && mark < end && *mark == 0xff)
            mark++;
        if (!mark || mark == end || *mark != 0)
            break;
        *out++ = 0xff;
        next = mark + 1;
    }
    scan->size = (size_t)(out - scan->bytes);
    memset(out, 0, PADDING_BYTES);
    return true;
}

bool entropy_take_over(struct entropy_decoder *entropy, struct jpeg_decompress_struct *decoder,
                       uint32_t left)
{
    if (decoder->progressive_mode || decoder->arith_code || decoder->restart_interval != 0 ||
        jpeg_has_multiple_scans(decoder) ||
        !unstuff(&entropy->scan, decoder->src->next_input_byte, decoder->src->bytes_in_buffer))
        return false;
    for (int block = 0; block < decoder->blocks_in_MCU; block++) {
        int member = decoder->MCU_membership[block];
        int dc = decoder->cur_comp_info[member]->dc_tbl_no;
        int ac = decoder->cur_comp_info[member]->ac_tbl_no;
        build_table(&entropy->dc[dc], decoder->dc_huff_tbl_ptrs[dc]);
        build_table(&entropy->ac[ac], decoder->ac_huff_tbl_ptrs[ac]);
        entropy->last_dc[member] = 0;
        entropy->blocks[block] =
            (struct block_tables){&entropy->dc[dc], &entropy->ac[ac], &entropy->last_dc[member]};
    }
    unsigned mcu_width =
        DCTSIZE * (decoder->comps_in_scan > 1 ? (unsigned)decoder->max_h_samp_factor : 1);
    entropy->column = 0;
    entropy->first_column = left / mcu_width;
    entropy->last_column = (left + decoder->output_width - 1) / mcu_width;
    const uint8_t *bytes = entropy->scan.bytes;
    entropy->reader =
        (struct bit_reader){bytes + 2, (uint64_t)(bytes[0] << 8 | bytes[1]) << 48, 16};
    decoder->client_data = entropy;
    decoder->entropy->decode_mcu = HAS_WIDE_VECTORS() ? read_mcu_wide : read_mcu_baseline;
    return true;
}

#else

bool entropy_take_over(struct entropy_decoder *entropy, struct jpeg_decompress_struct *decoder,
                       uint32_t left)
{
    (void)entropy;
    (void)decoder;
    (void)left;
    return false;
}

#endif
