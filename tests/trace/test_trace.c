#include "unit.h"

#include "base/path.h"
#include "content/fingerprint.h"
#include "trace/columns.h"
#include "trace/merge.h"
#include "trace/reader.h"
#include "trace/writer.h"

#include <unistd.h>

/* From a few bits to all 64, so that every plane is empty in some chunks and not in others. */
static uint64_t any_size(uint64_t *seed, unsigned most_bits)
{
    unsigned bits = (unsigned)(test_random(seed) % most_bits) + 1;
    return test_random(seed) >> (64 - bits);
}

static struct operation any_operation(uint64_t *seed, unsigned bits)
{
    static const int64_t EXTREMES[] = {NO_OFFSET, 0, INT64_MIN, INT64_MAX};
    struct operation operation;
    memset(&operation, 0, sizeof operation);
    operation.call = (uint8_t)(test_random(seed) % 60);
    operation.op = CALL_KINDS[operation.call].op;
    operation.layer = CALL_KINDS[operation.call].layer;
    operation.flags = (uint8_t)(test_random(seed) % 4);
    operation.start_ns = (int64_t)any_size(seed, MIN(bits, 50)) * COLUMNS_TIME_UNIT_NS;
    operation.end_ns = operation.start_ns + (int64_t)any_size(seed, 20) * COLUMNS_TIME_UNIT_NS;
    operation.offset =
        test_random(seed) % 4 ? (int64_t)any_size(seed, bits) : EXTREMES[test_random(seed) % 4];
    operation.bytes_asked = any_size(seed, bits);
    operation.result =
        test_random(seed) % 4 ? (int64_t)any_size(seed, bits) : EXTREMES[test_random(seed) % 4];
    operation.fingerprint = operation.flags & OPERATION_FINGERPRINTED ? test_random(seed) : 0;
    operation.storage_bytes = any_size(seed, bits);
    operation.detail = (uint32_t)any_size(seed, bits);
    operation.thread = (uint32_t)any_size(seed, bits);
    operation.file = (uint32_t)any_size(seed, bits);
    operation.target = test_random(seed) % 2 ? NO_FILE : (uint32_t)any_size(seed, bits);
    return operation;
}

static struct operation written[CHUNK_MAX_OPERATIONS], decoded[CHUNK_MAX_OPERATIONS];

static size_t decode_all(struct column_decoder *decoder)
{
    size_t count = 0;
    for (size_t more; (more = column_decoder_next(decoder, decoded + count, 100));)
        count += more;
    return count;
}

TEST(columns_give_back_any_operations)
{
    static const size_t COUNTS[] = {1, 2, 255, 257, 5000, CHUNK_MAX_OPERATIONS, 3};
    uint64_t seed = 1;
    struct column_encoder *encoder = column_encoder_new();
    struct column_decoder *decoder = column_decoder_new();
    for (size_t round = 0; round < COUNT_OF(COUNTS); round++) {
        size_t count = COUNTS[round];
        for (size_t i = 0; i < count; i++)
            written[i] = any_operation(&seed, i < count / 2 ? 4 : 64);
        column_encoder_add(encoder, written, count / 3);
        column_encoder_add(encoder, written + count / 3, count - count / 3);
        struct buffer section = {0};
        struct chunk_header header = {0};
        column_encoder_finish(encoder, &section, &header);
        buffer_put(&section, (uint8_t[]){99, 1, 2, 7, 7}, 5); /* a column from a later release */
        header.operations_bytes = (uint32_t)section.size;
        assert_true(column_decoder_start(decoder, &header, section.bytes));
        assert_int_equal(decode_all(decoder), count);
        for (size_t i = 0; i < count; i++)
            assert_memory_equal(&decoded[i], &written[i], offsetof(struct operation, flags) + 1);
        buffer_free(&section);
    }
    column_encoder_free(encoder);
    column_decoder_free(decoder);
}

TEST(a_garbled_section_is_refused_or_stays_within_its_header)
{
    uint64_t seed = 2;
    struct column_encoder *encoder = column_encoder_new();
    struct column_decoder *decoder = column_decoder_new();
    for (size_t i = 0; i < 40; i++)
        written[i] = any_operation(&seed, 12);
    column_encoder_add(encoder, written, 40);
    struct buffer section = {0};
    struct chunk_header header = {0};
    column_encoder_finish(encoder, &section, &header);
    header.operations_bytes = (uint32_t)section.size;
    size_t refused = 0;
    for (size_t at = 0; at < section.size; at++) {
        uint8_t original = section.bytes[at];
        section.bytes[at] = (uint8_t)test_random(&seed);
        refused += !column_decoder_start(decoder, &header, section.bytes);
        for (size_t i = decode_all(decoder); i-- > 0;)
            assert_true(header.first_ns <= decoded[i].start_ns &&
                        decoded[i].end_ns <= header.last_ns);
        section.bytes[at] = original;
    }
    assert_true(refused > 0);
    buffer_free(&section);
    column_encoder_free(encoder);
    column_decoder_free(decoder);
}

TEST(records_may_be_unknown_longer_or_shorter)
{
    // clang-format off
    static const uint8_t BYTES[] = {
        127, 3, 1, 2, 3,                                  /* a later kind */
        RECORD_GAP, 8, 3, 2, 10, 99, 'a', 0, 'b', 0,      /* one more number, one more text */
        RECORD_GAP, 2, 1, 4,                              /* fewer of each */
        RECORD_GAP, 2, 0, 'x'};                           /* a text with no end */
    // clang-format on
    struct cursor in = cursor_over(BYTES, sizeof BYTES);
    struct record record;
    assert_true(record_decode(&in, &record) && record.kind == RECORD_UNKNOWN);
    assert_true(record_decode(&in, &record) && record.gap.cause == 1 && record.gap.count == 5);
    assert_string_equal(record.gap.subject, "a");
    assert_true(record_decode(&in, &record) && record.gap.cause == 2 && record.gap.count == 0);
    assert_string_equal(record.gap.subject, "");
    assert_false(record_decode(&in, &record));
}

/* Two threads, one of which now and then makes a call that lasts for many chunks. */
static void write_part(char *path, uint64_t recorder, size_t count)
{
    struct error error;
    struct file_header header = {.recorder_id = recorder,
                                 .origin_unix_ns = (int64_t)recorder * 5000};
    struct trace_writer *writer = trace_writer_open(mkstemp(path), header, UINT64_MAX, &error);
    trace_writer_add_record(writer, &(struct record){RECORD_PROCESS, .process = {.pid = 1}});
    for (int64_t id = 0; id < 2; id++)
        trace_writer_add_record(writer, &(struct record){RECORD_THREAD, .thread = {id, 0, id}});
    trace_writer_add_record(writer, &(struct record){RECORD_FILE, .file = {.path = "/shared"}});
    for (size_t i = 0; i < count; i++) {
        bool is_long = i % 40000 == 39999;
        struct operation operation = {.start_ns = is_long ? 100 : (int64_t)i * 300,
                                      .end_ns = (int64_t)i * 300,
                                      .thread = is_long,
                                      .file = i == 5 ? 12345 : 0,
                                      .target = NO_FILE};
        trace_writer_add_operations(writer, &operation, 1);
    }
    assert_true(trace_writer_close(writer, &(struct end_record){0}, &error));
}

TEST(recorders_merge_on_one_clock_in_order_of_start)
{
    char first[] = "/tmp/feedscope-test-XXXXXX";
    char second[] = "/tmp/feedscope-test-XXXXXX";
    write_part(first, 2, 100000);
    write_part(second, 1, 50000);
    struct job_source source = {0};
    struct error error;
    assert_true(trace_read(&source, (const char *[]){first, second}, 2, &error));
    struct merge *merge = merge_new(&source);
    size_t count = 0;
    size_t nameless = 0;
    int64_t last_ns = 0;
    for (const struct operation *next; merge_next(merge, &next, &error) && next; count++) {
        assert_true(next->start_ns >= last_ns);
        last_ns = next->start_ns;
        nameless += strcmp(catalog_path(&source.catalog, next->file), "/shared") != 0;
    }
    assert_int_equal(count, 150000);
    assert_int_equal(nameless, 2);
    assert_int_equal(last_ns, 5000 + 99999 * 300);
    merge_free(merge);
    source_free(&source);
    unlink(first);
    unlink(second);
}

TEST(every_vector_unit_gives_the_librarys_fingerprint)
{
    static uint8_t bytes[70000];
    uint64_t seed = 3;
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)test_random(&seed);
    assert_non_null(fingerprinter_best());
    for (size_t unit = 0; fingerprinter_at(unit); unit++) {
        for (size_t size = 1; size < sizeof bytes - 1; size += size / 3 + 1) {
            struct iovec pieces[] = {
                {bytes + 1, size / 3}, {NULL, 0}, {bytes + 1 + size / 3, sizeof bytes}};
            uint64_t expected = XXH3_64bits(bytes + 1, size);
            assert_int_equal(fingerprinter_at(unit)->of_bytes(bytes + 1, size), expected);
            assert_int_equal(fingerprinter_at(unit)->of_pieces(pieces, size), expected);
        }
    }
}

TEST(paths_are_joined_collapsed_and_resolved)
{
    char path[PATH_JOINED_MAX];
    char resolved[PATH_JOINED_MAX];
    path_join("/a//b/", "./c/../...//d/.", path);
    assert_string_equal(path, "/a/b/c/../.../d");
    path_collapse(path);
    assert_string_equal(path, "/a/b/.../d");
    path_join("/ignored", "/../..", path);
    assert_int_equal(path_collapse(path), 1);
    path_resolve("/proc/self/root/no-such-folder/x/../y", resolved);
    assert_string_equal(resolved, "/no-such-folder/y");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(columns_give_back_any_operations),
        cmocka_unit_test(a_garbled_section_is_refused_or_stays_within_its_header),
        cmocka_unit_test(records_may_be_unknown_longer_or_shorter),
        cmocka_unit_test(recorders_merge_on_one_clock_in_order_of_start),
        cmocka_unit_test(every_vector_unit_gives_the_librarys_fingerprint),
        cmocka_unit_test(paths_are_joined_collapsed_and_resolved),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
