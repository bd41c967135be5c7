/* Linked statically, so that no preload library can see it read "input". */
#include <fcntl.h>
#include <unistd.h>

int main(void)
{
    char bytes[4096];
    return read(open("input", O_RDONLY), bytes, sizeof bytes) != sizeof bytes;
}
