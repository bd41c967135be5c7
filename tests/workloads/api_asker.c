/* Usage: api_asker table|json|run|compare|stopped INPUT QUESTION [OPTION]...
 * Asks through the public API. A table is printed with tabs, from memory whose owners have all been
 * released: the job before its stream, and each batch before its columns. */
#include <feedscope/job.h>

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_COLUMNS = 256 };

static bool bit(const void *bits, int64_t index)
{
    return ((const uint8_t *)bits)[index / 8] >> index % 8 & 1;
}

static void print_cell(char format, const struct ArrowArray *column, int64_t row)
{
    const void *values = column->buffers[1];
    if (column->null_count > 0 && !bit(column->buffers[0], row))
        return;
    if (format == 'i') {
        const int32_t *offsets = column->dictionary->buffers[1];
        offsets += ((const int32_t *)values)[row];
        fwrite((const char *)column->dictionary->buffers[2] + offsets[0], 1,
               (size_t)(offsets[1] - offsets[0]), stdout);
    } else if (format == 'b') {
        fputs(bit(values, row) ? "true" : "false", stdout);
    } else if (format == 'g') {
        printf("%.17g", ((const double *)values)[row]);
    } else if (format == 'L') {
        printf("%016" PRIx64, ((const uint64_t *)values)[row]);
    } else {
        printf("%" PRId64, ((const int64_t *)values)[row]);
    }
}

static void print_batch(const struct ArrowSchema *schema, struct ArrowArray *batch)
{
    struct ArrowArray columns[MOST_COLUMNS];
    int64_t count = batch->n_children;
    int64_t rows = batch->length;
    for (int64_t i = 0; i < count; i++) {
        columns[i] = *batch->children[i];
        batch->children[i]->release = NULL;
    }
    batch->release(batch);
    for (int64_t row = 0; row < rows; row++) {
        for (int64_t i = 0; i < count; i++) {
            print_cell(*schema->children[i]->format, &columns[i], row);
            putchar(i + 1 < count ? '\t' : '\n');
        }
    }
    for (int64_t i = 0; i < count; i++)
        columns[i].release(&columns[i]);
}

static int print_table(struct ArrowArrayStream *stream)
{
    struct ArrowSchema schema;
    if (stream->get_schema(stream, &schema) != 0 || schema.n_children > MOST_COLUMNS)
        abort();
    for (int64_t i = 0; i < schema.n_children; i++)
        printf("%s%c", schema.children[i]->name, i + 1 < schema.n_children ? '\t' : '\n');
    struct ArrowArray batch;
    int code;
    while ((code = stream->get_next(stream, &batch)) == 0 && batch.release)
        print_batch(&schema, &batch);
    if (code != 0)
        fprintf(stderr, "stream error %d: %s\n", code, stream->get_last_error(stream));
    stream->release(stream);
    schema.release(&schema);
    return code != 0;
}

static void warn(void *context, const char *text)
{
    fprintf(context, "warning: %s\n", text);
}

int main(int count, char **words)
{
    if (count < 4)
        return 2;
    const char *form = words[1];
    int stop = strcmp(form, "stopped") == 0;
    struct feedscope_question question = {sizeof question, words[3], (const char *const *)words + 4,
                                          &stop,           warn,     stderr};
    struct feedscope_error error;
    struct ArrowArrayStream stream = {0};
    char *text = NULL;
    struct feedscope_job *job = feedscope_job_open((const char *[]){words[2], NULL}, &error);
    bool ok = job != NULL;
    if (ok && strcmp(form, "table") == 0) {
        ok = feedscope_job_table(job, &question, &stream, &error) == 0;
    } else if (ok && strcmp(form, "run") == 0) {
        ok = feedscope_job_run(job, &question, &error) == 0;
    } else if (ok) {
        text = strcmp(form, "compare") == 0 ? feedscope_job_compare(job, job, &question, &error)
                                            : feedscope_job_json(job, &question, &error);
        ok = text != NULL;
    }
    feedscope_job_close(job);
    for (int i = 4; i < count; i++)
        memset(words[i], '!', strlen(words[i]));
    if (!ok)
        fprintf(stderr, "error %d: %s\n", error.code, error.message);
    fputs(text ? text : "", stdout);
    free(text);
    return stream.release ? print_table(&stream) : !ok;
}
