#include "base/random.h"

#include "base/clock.h"

#include <sys/random.h>
#include <unistd.h>

uint64_t random_id(void)
{
    uint64_t id = 0;
    if (getrandom(&id, sizeof id, GRND_NONBLOCK) == sizeof id)
        return id;
    struct random mixer = {(uint64_t)clock_read_ns(CLOCK_REALTIME) ^ (uint64_t)getpid() << 40};
    return random_next(&mixer);
}
