#include "base/clock.h"
#include "monitor/devices.h"
#include "monitor/processes.h"
#include "unit.h"

#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

TEST(sampling_starts_fast_and_a_week_takes_few_looks)
{
    assert_int_equal(monitor_pause_ns(0, 0), 100 * NS_PER_MS);
    int looks = 0;
    for (int64_t ns = 0; ns < 7 * 24 * 3600 * NS_PER_SECOND; ns += monitor_pause_ns(ns, 0))
        looks++;
    assert_in_range(looks, 10000, 11000);
}

TEST(a_costly_source_rests_longer)
{
    assert_int_equal(monitor_pause_ns(0, 5 * NS_PER_MS), 5 * NS_PER_SECOND);
}

static pid_t start_idle_child(void)
{
    pid_t pid = fork();
    if (pid == 0)
        _exit(pause());
    assert_true(pid > 0);
    return pid;
}

TEST(only_descendants_of_the_root_are_watched)
{
    pid_t first = start_idle_child(), second = start_idle_child();
    struct process_watch of_child = {0}, of_self = {0};
    process_watch_add(&of_child, first, 0);
    process_watch_add(&of_child, second, getpid());
    process_watch_add(&of_child, getpid(), 0);
    process_watch_add(&of_self, getpid(), 0);
    process_watch_add(&of_self, second, 0);
    process_watch_add(&of_self, second, getpid());
    kill(first, SIGKILL);
    kill(second, SIGKILL);
    waitpid(first, NULL, 0);
    waitpid(second, NULL, 0);
    assert_int_equal(of_child.processes.count, 1);
    assert_int_equal(of_self.processes.count, 2);
    process_watch_free(&of_child);
    process_watch_free(&of_self);
}

static void write_tables(int step)
{
    static const char *const NAMES[][2] = {{"sda", "lo"}, {"sda1", "bond0"}, {"dm-0", "eth0"}};
    FILE *disks = fopen("proc/diskstats", "w"), *interfaces = fopen("proc/net/dev", "w");
    if (!disks || !interfaces)
        abort();
    fputs("Inter-| Receive | Transmit\n face |bytes packets|bytes packets\n", interfaces);
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        fprintf(disks, "   8  0 %s 1 1 %d 1 1 1 %d 1 0 %d 1\n", NAMES[i][0], step, 2 * step,
                3 * step);
        fprintf(interfaces, "%6s:%d 1 0 0 0 0 0 0 %d 1 0 0 0 0 0 0\n", NAMES[i][1], 4 * step,
                5 * step);
    }
    fclose(disks);
    fclose(interfaces);
}

static void print_sample(void *out, const struct record *record)
{
    fprintf(out, "%s %d %d, ", record->sample.device, (int)record->sample.metric,
            (int)record->sample.value);
}

static void check_traffic(enum device_family family, const char *expected)
{
    char text[256] = "";
    FILE *out = fmemopen(text, sizeof text, "w");
    struct monitor_look look = {{print_sample, out}, 0, 1};
    struct device_watch watch = {family, "."};
    write_tables(100);
    device_watch_sample(&watch, &look);
    write_tables(110);
    device_watch_sample(&watch, &look);
    device_watch_sample(&watch, &look);
    device_watch_free(&watch);
    fclose(out);
    assert_string_equal(text, expected);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

TEST(each_byte_of_a_disk_or_interface_is_counted_once)
{
    static const char *const FOLDERS[] = {"proc",
                                          "proc/net",
                                          "sys",
                                          "sys/block",
                                          "sys/block/sda",
                                          "sys/block/sda/device",
                                          "sys/block/dm-0",
                                          "sys/class",
                                          "sys/class/net",
                                          "sys/class/net/eth0"};
    char root[] = "/tmp/feedscope-test-XXXXXX";
    assert_true(mkdtemp(root) && chdir(root) == 0);
    for (size_t i = 0; i < COUNT_OF(FOLDERS); i++)
        assert_int_equal(mkdir(FOLDERS[i], 0700), 0);
    check_traffic(DEVICES_DISKS, "sda 8 5120, sda 9 10240, sda 10 30000000, ");
    check_traffic(DEVICES_INTERFACES, "bond0 11 40, bond0 12 50, eth0 11 40, eth0 12 50, ");
    assert_int_equal(mkdir("sys/class/net/eth0/device", 0700), 0);
    check_traffic(DEVICES_INTERFACES, "eth0 11 40, eth0 12 50, ");
    assert_int_equal(nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sampling_starts_fast_and_a_week_takes_few_looks),
        cmocka_unit_test(a_costly_source_rests_longer),
        cmocka_unit_test(only_descendants_of_the_root_are_watched),
        cmocka_unit_test(each_byte_of_a_disk_or_interface_is_counted_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
