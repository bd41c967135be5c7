/* A faster Huffman stage for libjpeg-turbo's decoder.
 *
 * A crop saves the DCT and colour work outside it, but every bit before its last row must still be
 * Huffman-decoded, which in libjpeg-turbo takes two thirds of the whole pipeline's time. Its loop
 * branches on the data several times for each coefficient. This one branches once a block, and
 * gives the same coefficients. Headers, the DCT, upsampling and colour stay libjpeg's. */
#ifndef FEEDSCOPE_BENCH_ENTROPY_H
#define FEEDSCOPE_BENCH_ENTROPY_H

#include "base/buffer.h"

#include <stdio.h>

#include <jpeglib.h>

enum { HUFFMAN_LOOKUP_BITS = 11, HUFFMAN_LONGEST_BITS = 16 };

struct huffman_symbol {
    uint8_t total_bits; /* of the code and the value after it; 0 for a code too long to look up */
    uint8_t code_bits;
    uint8_t value_bits;
    uint8_t zeros; /* the coefficients skipped before it */
};

struct huffman_table {
    struct huffman_symbol by_first_bits[1 << HUFFMAN_LOOKUP_BITS];
    /* For each length: where its codes end, as 16 bits, and what turns a code into an index. */
    uint32_t code_end[HUFFMAN_LONGEST_BITS + 1];
    int32_t index_offset[HUFFMAN_LONGEST_BITS + 1];
    struct huffman_symbol by_index[256];
    JHUFF_TBL source;
    bool built;
};

struct bit_reader {
    const uint8_t *next;
    uint64_t bits; /* from the top */
    unsigned count;
};

struct block_tables {
    const struct huffman_table *dc, *ac;
    unsigned *last_dc;
};

/* One thread's state, reused from image to image. A zeroed one is ready. */
struct entropy_decoder {
    struct huffman_table dc[NUM_HUFF_TBLS], ac[NUM_HUFF_TBLS];
    struct buffer scan; /* without its stuffed bytes */
    struct bit_reader reader;
    unsigned last_dc[MAX_COMPS_IN_SCAN];
    struct block_tables blocks[D_MAX_BLOCKS_IN_MCU];
    uint32_t column, first_column, last_column; /* in MCUs: the next one, and those of the crop */
};

/* Call right after jpeg_crop_scanline, which gave `left`, on a decoder that reads from memory. It
 * takes the decoder's `client_data`, and reports damage through its error manager. That includes
 * every code that is in no table, some of which libjpeg-turbo passes over.
 *
 * False, with libjpeg's own stage left in place, for progressive and arithmetic files, for several
 * scans or restart markers, and in a build without libjpeg-turbo's jpegint.h. */
bool entropy_take_over(struct entropy_decoder *entropy, struct jpeg_decompress_struct *decoder,
                       uint32_t left);

void entropy_free(struct entropy_decoder *entropy);

#endif
