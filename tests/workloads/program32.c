/* A 32-bit x86 program that needs no libc. It reads "input" and exits with 42. Its read, write and
 * open have the numbers that close, stat and fstat have on x86-64. */
static long call(long number, long first, long second, long third)
{
    __asm__ volatile("int $0x80" : "+a"(number) : "b"(first), "c"(second), "d"(third) : "memory");
    return number;
}

void _start(void);
void _start(void)
{
    static char bytes[42];
    call(1, call(3, call(5, (long)"input", 0, 0), (long)bytes, sizeof bytes), 0, 0);
}
