#include "capture/ticks.h"

#include "base/file.h"

#include <string.h>

#define FIRST_CALIBRATION_NS (100 * NS_PER_US)

bool tick_counter_is_trusted(void)
{
    struct buffer name = {0};
    struct error error;
    bool trusted =
        file_read_whole("/sys/devices/system/clocksource/clocksource0/current_clocksource", 256,
                        &name, &error) &&
        (strcmp((char *)name.bytes, "tsc\n") == 0 ||
         strcmp((char *)name.bytes, "arch_sys_counter\n") == 0);
    buffer_free(&name);
    return trusted;
}

/* Reads both clocks at once: of a few tries, the one that was least interrupted. */
static void read_pair(bool use_counter, int64_t *ns, uint64_t *ticks)
{
    uint64_t least = UINT64_MAX;
    for (int try = 0; try < 4; try++) {
        uint64_t before = ticks_read(use_counter);
        int64_t now_ns = clock_monotonic_ns();
        uint64_t spread = ticks_read(use_counter) - before;
        if (spread <= least) {
            least = spread;
            *ns = now_ns;
            *ticks = use_counter ? before + spread / 2 : (uint64_t)now_ns;
        }
    }
}

void tick_clock_start(struct tick_clock *clock, int64_t origin_ns)
{
    *clock = (struct tick_clock){.use_counter = tick_counter_is_trusted(), .origin_ns = origin_ns};
    read_pair(clock->use_counter, &clock->first_ns, &clock->first_ticks);
    while (clock_monotonic_ns() - clock->first_ns < FIRST_CALIBRATION_NS)
        continue;
    tick_clock_update(clock);
}

void tick_clock_update(struct tick_clock *clock)
{
    int64_t now_ns = 0;
    read_pair(clock->use_counter, &now_ns, &clock->anchor_ticks);
    clock->anchor_ns = now_ns - clock->origin_ns;
    clock->ns_per_tick =
        (double)(now_ns - clock->first_ns) / (double)(clock->anchor_ticks - clock->first_ticks);
}
