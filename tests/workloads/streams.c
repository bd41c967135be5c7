/* stdio, whose calls reach the kernel inside libc. */
#include "workload.h"

static char bytes[1 << 17];

#define MOVES(condition, call, name, offset, size) \
    (CHECK(condition), expect(call, name, offset, size))

static void read_items(void)
{
    FILE *in = fopen64("input", "rb");
    expect("fopen", "input", -1, fileno(in));
    MOVES(fread(bytes, 1, 10, in) == 10, "fread", "input", 0, 10);
    MOVES(fread(bytes, 4, 5, in) == 5, "fread", "input", 10, 20);
    MOVES((fread_unlocked)(bytes, 1, 100000, in) == 100000, "fread", "input", 30, 100000);
    MOVES(LIBC(size_t, __fread_chk, void *, size_t, size_t, size_t, FILE *)(bytes, 99, 1, 50, in) ==
              50,
          "fread", "input", 100030, 50);
    CHECK(fseek(in, -10, SEEK_END) == 0);
    expect("fseek", "input", (1 << 20) - 10, 0);
    MOVES(fread(bytes, 4, 5, in) == 2, "fread", "input", (1 << 20) - 10, 10);
    MOVES(fread(bytes, 4, 5, in) == 0, "fread", "input", 1 << 20, 0);
    rewind(in);
    MOVES(fread(bytes, 1, 7, in) == 7, "fread", "input", 0, 7);
    CHECK(freopen("text", "r", in) == in);
    MOVES(fread(bytes, 1, 3, in) == 3, "fread", "text", 0, 3);
    MOVES(fclose(in) == 0, "fclose", "text", -1, 0);
}

/* Each line of "text" is five digits and a newline. */
static void read_lines(void)
{
    FILE *in = fopen("text", "r");
    char *line = NULL;
    size_t room = 0;
    int value = -1;
    MOVES(fscanf(in, "%d\n", &value) == 1 && value == 0, "fscanf", "text", 0, 6);
    MOVES(getline(&line, &room, in) == 6, "getline", "text", 6, 6);
    MOVES(getdelim(&line, &room, '\n', in) == 6, "getline", "text", 12, 6);
    MOVES(fgets_unlocked(bytes, 4, in), "fgets", "text", 18, 3);
    MOVES(LIBC(char *, __fgets_chk, char *, size_t, int, FILE *)(bytes, 99, 50, in), "fgets",
          "text", 21, 3);
    for (long offset = 24; offset < 12000; offset += 6)
        MOVES(fgets(bytes, 99, in), "fgets", "text", offset, 6);
    free(line);
}

static void write_items(void)
{
    /* Through a pointer, so that the compiler does not turn one call into another. */
    int (*put_text)(const char *, FILE *) = LIBC(int, fputs, const char *, FILE *);
    FILE *out = fopen("output", "w");
    MOVES(fprintf(out, "%d-%s", 12, "x") == 4, "fprintf", "output", 0, 4);
    MOVES(put_text("some words", out) >= 0, "fputs", "output", 4, 10);
    MOVES(fwrite(bytes, 2, 2040, out) == 2040, "fwrite", "output", 14, 4080);
    MOVES(fprintf(out, "%20d", 5) == 20, "fprintf", "output", 4094, 20);
    MOVES(fwrite(bytes, 1, 100000, out) == 100000, "fwrite", "output", 4114, 100000);
    MOVES(fflush(out) == 0, "fflush", "output", -1, 0);
    /* As torch.save does it. */
    MOVES(write(fileno(out), "direct", 6) == 6, "write", "output", 104114, 6);
    MOVES(LIBC(int, __fprintf_chk, FILE *, int, const char *, int)(out, 1, "%d", 777) == 3,
          "fprintf", "output", 104120, 3);
    CHECK(fclose(out) == 0);
}

void run_streams(long number)
{
    (void)number;
    read_items();
    read_lines();
    write_items();

    char *text = NULL;
    size_t size = 0;
    FILE *memory = open_memstream(&text, &size);
    CHECK(fprintf(memory, "%d", 42) == 2 && fclose(memory) == 0 && strcmp(text, "42") == 0);
    memory = fmemopen(text, size, "r");
    CHECK(fgetc(memory) == '4' && fread(bytes, 1, 9, memory) == 1 && fclose(memory) == 0);
}

/* Copies "input" to "output" mostly by calls that are inlined, and leaves the end to exit. */
void run_characters(long number)
{
    (void)number;
    FILE *in = fopen("input", "rb");
    FILE *out = fopen("output", "wb");
    for (long i = 0;; i++) {
        if (i % 7001 == 0)
            CHECK(fwrite(bytes, fread(bytes, 1, 33, in), 1, out) <= 1);
        if (i % 50021 == 0)
            CHECK(fflush(NULL) == 0);
        int byte = i % 3 ? getc_unlocked(in) : fgetc(in);
        if (byte == EOF)
            break;
        CHECK((i % 5 ? putc_unlocked(byte, out) : fputc(byte, out)) == byte);
    }
}

static FILE *shared;

static void *write_lines(void *index)
{
    for (int i = 0; i < 2000; i++)
        CHECK(fprintf(shared, "thread %ld line %d\n", (long)index, i) > 0);
    return NULL;
}

void run_shared_stream(long number)
{
    shared = fopen("output", "w");
    run_threads(number, write_lines);
    CHECK(fclose(shared) == 0);
}

static void *read_for_ever(void *unused)
{
    for (;;)
        if (fread(bytes, 1, sizeof bytes, shared) == 0)
            rewind(shared);
    return unused;
}

/* If the cancelled thread kept the stream's lock, this would never end. */
void run_cancelled_stream(long number)
{
    shared = fopen("input", "rb");
    for (long i = 0; i < number; i++) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, read_for_ever, NULL) == 0);
        CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, NULL) == 0);
        CHECK(ftrylockfile(shared) == 0);
        funlockfile(shared);
    }
}
