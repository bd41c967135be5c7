#include "formats/tables/csv_file.h"

#include "base/array.h"
#include "base/buffer.h"
#include "base/encoding.h"
#include "base/path.h"
#include "base/text_file.h"

#include <csv.h>
#include <inttypes.h>
#include <string.h>

enum { TRIAL_ROWS = 200, TRIAL_STEP_BYTES = 4096, NO_QUOTE = '\0' };

struct dialect {
    unsigned char separator, quote;
    size_t width;
    bool has_stray_quotes;
    bool fits_all_rows;
};

typedef void cell_callback(void *bytes, size_t size, void *context);
typedef void row_callback(int ending, void *context);

/* libcsv grows the buffer for a cell in equal steps, so a large file needs large ones. */
static void start_parser(struct csv_parser *parser, struct dialect dialect, size_t growth_bytes)
{
    csv_init(parser, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
    csv_set_delim(parser, dialect.separator);
    csv_set_quote(parser, dialect.quote);
    csv_set_blk_size(parser, growth_bytes);
}

/* A quote in the middle of a bare cell, as in 5" disk, is text to every other reader. Only that
 * is let through: otherwise a lenient libcsv would take whole rows into one cell. */
static bool feed(struct csv_parser *parser, const char *text, size_t size, cell_callback *on_cell,
                 row_callback *on_row, void *context)
{
    unsigned char strict = (unsigned char)csv_get_opts(parser);
    for (size_t done = 0;
         (done += csv_parse(parser, text + done, size - done, on_cell, on_row, context)) < size;
         done++) {
        if (csv_error(parser) != CSV_EPARSE || text[done] != CSV_QUOTE)
            return false;
        csv_set_opts(parser, CSV_REPALL_NL);
        csv_parse(parser, text + done, 1, on_cell, on_row, context);
        csv_set_opts(parser, strict);
    }
    return true;
}

struct trial {
    size_t widths[TRIAL_ROWS];
    size_t rows, cells;
};

static void count_cell(void *bytes, size_t size, void *trial)
{
    (void)bytes;
    (void)size;
    ((struct trial *)trial)->cells++;
}

static void count_row(int ending, void *context)
{
    (void)ending;
    struct trial *trial = context;
    if (trial->cells > 0 && trial->rows < TRIAL_ROWS)
        trial->widths[trial->rows++] = trial->cells;
    trial->cells = 0;
}

/* Sets the most common width, and gives how many rows have it: 0 unless most rows are split. */
static size_t try_dialect(struct dialect *dialect, const char *text, size_t size)
{
    struct csv_parser parser;
    struct trial trial = {0};
    start_parser(&parser, *dialect, TRIAL_STEP_BYTES);
    bool ok = true;
    for (size_t done = 0; ok && done < size && trial.rows < TRIAL_ROWS; done += TRIAL_STEP_BYTES)
        ok = feed(&parser, text + done, MIN(size - done, TRIAL_STEP_BYTES), count_cell, count_row,
                  &trial);
    dialect->has_stray_quotes = !ok;
    csv_fini(&parser, count_cell, count_row, &trial);
    csv_free(&parser);
    size_t most = 0, split_rows = 0;
    for (size_t i = 0; i < trial.rows; i++) {
        size_t alike = 0;
        for (size_t j = 0; j < trial.rows; j++)
            alike += trial.widths[j] == trial.widths[i];
        split_rows += trial.widths[i] > 1;
        if (trial.widths[i] > 1 && alike > most) {
            most = alike;
            dialect->width = trial.widths[i];
        }
    }
    dialect->fits_all_rows = most == trial.rows;
    return 2 * split_rows > trial.rows ? most : 0;
}

static struct dialect choose_dialect(const char *path, const char *text, size_t size)
{
    /* The first wins a tie. */
    static const struct dialect CHOICES[] = {
        {'\t', CSV_QUOTE}, {';', CSV_QUOTE}, {',', CSV_QUOTE}, {'|', CSV_QUOTE}};
    struct dialect best = {strcasestr(path_name(path), ".tsv") ? '\t' : ',', CSV_QUOTE, 1};
    bool is_named_tsv = best.separator == '\t';
    size_t best_rows = 0;
    for (size_t i = 0; i < COUNT_OF(CHOICES); i++) {
        struct dialect choice = CHOICES[i];
        size_t rows = try_dialect(&choice, text, size);
        /* Many tab-separated files quote nothing, so that a quote in them is text. */
        if (choice.has_stray_quotes && choice.separator == '\t') {
            choice.quote = NO_QUOTE;
            rows = try_dialect(&choice, text, size);
        }
        if (rows > best_rows &&
            (!is_named_tsv || choice.separator == '\t' || choice.fits_all_rows)) {
            best = choice;
            best_rows = rows;
        }
    }
    return best;
}

struct reader {
    csv_visitor *visit;
    void *context;
    struct error *error;
    struct dialect dialect;
    ARRAY(struct span) cells;
    struct buffer text;
    uint64_t row_number;
    int last_ending;
    bool has_table, has_failed;
};

static bool too_large(struct error *error)
{
    return error_set(error, "it is past the limit of %d MiB or %d columns; is a quote left open?",
                     CSV_ROW_LIMIT_BYTES >> 20, CSV_COLUMNS_LIMIT);
}

/* Windows turns the line breaks inside a cell into CRLF too. */
static void put_with_plain_breaks(struct buffer *out, const char *text, size_t size)
{
    for (const char *found; size > 0 && (found = memchr(text, '\r', size));) {
        size_t length = (size_t)(found - text);
        buffer_put(out, text, length);
        if (length + 1 == size || found[1] != '\n')
            buffer_put_u8(out, '\n');
        text += length + 1;
        size -= length + 1;
    }
    if (size > 0)
        buffer_put(out, text, size);
}

static bool add_cell(struct reader *reader, const char *text, size_t size)
{
    if (reader->text.size + size > CSV_ROW_LIMIT_BYTES || reader->cells.count == CSV_COLUMNS_LIMIT)
        return too_large(reader->error);
    /* Files joined with cat carry a mark on later lines too, and DOS ends a file with Ctrl-Z. */
    size_t skipped = size == 1 && *text == '\x1a' ? 1 : text_mark_bytes(text, size);
    size_t start = reader->text.size;
    if (size > skipped)
        put_with_plain_breaks(&reader->text, text + skipped, size - skipped);
    buffer_put_u8(&reader->text, '\0');
    struct span *cell = reader->text.failed ? NULL : ARRAY_PUSH(&reader->cells);
    if (cell)
        cell->size = reader->text.size - start - 1;
    return cell || error_no_memory(reader->error);
}

static void on_cell(void *bytes, size_t size, void *context)
{
    struct reader *reader = context;
    reader->has_failed = reader->has_failed || !add_cell(reader, bytes, size);
}

static bool hand_over(struct reader *reader)
{
    struct csv_row row = {reader->cells.items, 0, reader->row_number, reader->dialect.width,
                          reader->dialect.separator == ';' ? ',' : '.'};
    const uint8_t *next = reader->text.bytes;
    size_t filled = 0;
    for (size_t i = 0; i < reader->cells.count; i++) {
        struct span *cell = &reader->cells.items[i];
        cell->bytes = next;
        next += cell->size + 1;
        filled += cell->size > 0;
        row.count = cell->size > 0 ? i + 1 : row.count;
    }
    /* pandas leaves the first of a header's two names empty. */
    bool is_title = filled == 1 && row.table_width > (row.count == 1 ? 1 : 2);
    if (filled == 0 || (is_title && !reader->has_table))
        return true;
    reader->has_table = true;
    return reader->visit(reader->context, &row, reader->error);
}

static void on_row(int ending, void *context)
{
    struct reader *reader = context;
    bool ends_crlf = reader->cells.count == 0 && reader->last_ending == '\r' && ending == '\n';
    reader->last_ending = ending;
    reader->has_failed = reader->has_failed || !hand_over(reader);
    reader->row_number += !ends_crlf && !reader->has_failed;
    reader->cells.count = reader->text.size = 0;
}

static bool parse_piece(struct reader *reader, struct csv_parser *parser, const char *text,
                        size_t size)
{
    struct error *error = reader->error;
    const char *zero = memchr(text, '\0', size);
    bool is_sound =
        size > 0 ? feed(parser, text, zero ? (size_t)(zero - text) : size, on_cell, on_row, reader)
                 : csv_fini(parser, on_cell, on_row, reader) == 0;
    if (reader->has_failed)
        return false;
    if (!is_sound && csv_error(parser) != CSV_EPARSE)
        return error_no_memory(error);
    if (!is_sound)
        return error_set(error, size > 0 ? "text follows the quote that closes a cell"
                                         : "the file ends inside a quoted cell");
    if (zero)
        return error_set(error, "it holds a NUL byte, so the file is damaged or is not UTF-8 text");
    return csv_get_buffer_size(parser) <= CSV_ROW_LIMIT_BYTES || too_large(error);
}

static bool parse(struct reader *reader, struct text_file *file, const char *path)
{
    const char *text;
    size_t size;
    if (!text_file_next(file, &text, &size, reader->error))
        return false;
    struct csv_parser parser;
    reader->dialect = choose_dialect(path, text, size);
    start_parser(&parser, reader->dialect, MAX(size * 4, TRIAL_STEP_BYTES));
    bool ok;
    do
        ok = parse_piece(reader, &parser, text, size) ||
             error_wrap(reader->error, "%s, row %" PRIu64, path, reader->row_number);
    while (ok && size > 0 && (ok = text_file_next(file, &text, &size, reader->error)));
    csv_free(&parser);
    return ok;
}

bool csv_file_read(const char *path, struct source source, csv_visitor *visit, void *context,
                   struct error *error)
{
    struct reader reader = {visit, context, error, .row_number = 1};
    struct text_file *file = text_file_open_source(path, source, error);
    bool ok = file && parse(&reader, file, path);
    text_file_close(file);
    ARRAY_FREE(&reader.cells);
    buffer_free(&reader.text);
    return ok;
}
