#include "unit.h"

#include "analysis/read_contents.h"
#include "analysis/request_profile.h"
#include "analysis/time_axis.h"
#include "base/clock.h"

#include <errno.h>

TEST(an_axis_has_round_bins_that_cover_the_job)
{
    struct time_axis axis = time_axis_fit(8 * NS_PER_SECOND + 1, 8000);
    assert_int_equal(axis.bin_ns, 2 * NS_PER_MS);
    assert_int_equal(axis.bins, 4001);
    assert_int_equal(time_axis_fit(0, 8000).bins, 1);
    assert_in_range(time_axis_fit(INT64_MAX, 1600).bins, 640, 1600);
}

TEST(spreading_is_in_proportion_and_loses_nothing)
{
    const struct time_axis axis = {100, 5};
    uint64_t series[5] = {0};
    time_axis_spread(&axis, 50, 300, 1000, series);
    time_axis_spread(&axis, 300, 300, 7, series);
    time_axis_spread(&axis, 900, 950, 3, series);
    assert_memory_equal(series, ((uint64_t[]){200, 400, 400, 7, 3}), sizeof series);

    uint64_t seed = 1;
    uint64_t total = time_axis_total(&axis, series);
    for (int i = 0; i < 1000; i++) {
        int64_t start_ns = (int64_t)(test_random(&seed) % 600);
        int64_t end_ns = start_ns + (int64_t)(test_random(&seed) % 600);
        uint64_t amount = test_random(&seed) >> 11;
        time_axis_spread(&axis, start_ns, end_ns, amount, series);
        assert_int_equal(time_axis_total(&axis, series), total += amount);
    }
}

TEST(a_quantile_is_at_most_a_step_too_low)
{
    static struct log_histogram histogram;
    assert_int_equal(log_histogram_quantile(&histogram, 0.5), 0);
    for (uint64_t value = 0; value < 100000; value++)
        log_histogram_add(&histogram, value);
    assert_in_range(log_histogram_quantile(&histogram, 0.5), 49999 - 49999 / 32, 49999);
    assert_in_range(log_histogram_quantile(&histogram, 0.01), 999 - 999 / 32, 999);
    assert_int_equal(log_histogram_octave_count(&histogram, 0), 1);
    assert_int_equal(log_histogram_octave_count(&histogram, 13), 4096);
    log_histogram_add(&histogram, UINT64_MAX);
    assert_int_equal(log_histogram_quantile(&histogram, 1), UINT64_MAX);
}

TEST(the_first_read_of_a_content_is_the_earliest_in_any_order_of_visiting)
{
    enum { CONTENTS = 1000, ROUNDS = 5 };
    const struct focus focus = {.category = ANY_VALUE};
    struct read_contents contents = {.most_contents = 160, .repeats.limit = 200};
    for (int64_t i = CONTENTS * ROUNDS - 1; i >= 0; i--) {
        struct operation read = {.start_ns = i,
                                 .result = 1,
                                 .fingerprint = (uint64_t)(i % CONTENTS),
                                 .op = OP_READ,
                                 .flags = OPERATION_FINGERPRINTED};
        assert_true(read_contents_add(&contents, &focus, &read, 1));
    }
    assert_true(read_contents_finish(&contents));
    assert_in_range(contents.firsts.count, 10, 50);
    assert_int_equal(contents.repeats.reads.count, contents.firsts.count * (ROUNDS - 1));
    for (size_t i = 0; i < contents.repeats.reads.count; i++) {
        const struct sampled_read *repeat = &contents.repeats.reads.items[i];
        assert_int_equal(contents.firsts.items[read_contents_first(&contents, repeat)].start_ns,
                         repeat->start_ns % CONTENTS);
    }
    read_contents_free(&contents);
}

static bool read_one(struct provider *provider, struct job_source *source, size_t key,
                     operations_visitor *visit, void *context, struct error *error)
{
    (void)provider, (void)source, (void)key;
    return visit(context, &(struct operation){0}, 1, error);
}

static bool count_visits(void *visits, struct operation *operations, size_t count,
                         struct error *error)
{
    (void)operations, (void)error;
    *(size_t *)visits += count;
    return true;
}

TEST(a_pass_stops_at_its_deadline)
{
    struct provider provider = {read_one};
    struct segment segments[] = {{&provider}, {&provider}, {&provider}};
    struct job_source source = {.segments = {segments, COUNT_OF(segments)}};
    const struct selection selection = {&source, .takes_everything = true};
    const struct focus focus = {&selection, ANY_VALUE};
    struct error error;
    size_t visits = 0;
    assert_false(focus_visit(&focus, 1, count_visits, &visits, &error));
    assert_int_equal(error.code, ETIMEDOUT);
    assert_true(focus_visit(&focus, 0, count_visits, &visits, &error));
    assert_int_equal(visits, 1 + COUNT_OF(segments));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_axis_has_round_bins_that_cover_the_job),
        cmocka_unit_test(spreading_is_in_proportion_and_loses_nothing),
        cmocka_unit_test(a_quantile_is_at_most_a_step_too_low),
        cmocka_unit_test(the_first_read_of_a_content_is_the_earliest_in_any_order_of_visiting),
        cmocka_unit_test(a_pass_stops_at_its_deadline),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
