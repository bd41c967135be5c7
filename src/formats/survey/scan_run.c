/* A pass over the inputs: telling each file's format, and sharing the files among threads.
 *
 * Tables of text in a folder come last, since what else it holds tells whether they are labels. */
#include "formats/python_reader.h"
#include "formats/survey/scan.h"
#include "formats/walk.h"
#include "formats/workers.h"

/* What lies under one argument. */
struct argument_weights {
    _Atomic uint64_t samples, sample_bytes; /* of files that are no tables */
    uint64_t table_bytes;                   /* of those that come last */
};

struct pass {
    const struct survey_options *options;
    const struct inputs *inputs;
    const struct scan_listener *listener;
    size_t threads;
    size_t threads_a_file;
    bool counts_files; /* where most files are images, whose sizes are not known ahead */
    bool is_at_text_tables;
    bool *recognised; /* by input */
    struct argument_weights *weights;
    struct buffer scratch[WORKERS_LIMIT][2];
};

static bool comes_last(const struct input *input)
{
    const char *relative = input_relative(input);
    return *relative && !input->is_store &&
           (format_row(format_of_name(relative))->is_text || name_is_plain_json(relative));
}

/* A single image beside some tables is taken to be a logo. */
static bool holds_labels(const struct pass *pass, const struct input *input)
{
    const struct argument_weights *weights = &pass->weights[input->argument_id];
    return pass->is_at_text_tables &&
           (omission_of_name(input_relative(input)) == OMITS_NOTHING ||
            (weights->samples > 1 && weights->sample_bytes > weights->table_bytes));
}

static bool identify(struct scan *scan, struct error *error)
{
    const struct input *input = scan->input;
    scan->kind = (struct file_kind){.bytes = input->bytes};
    if (path_has_image_suffix(input_relative(input))) {
        scan->kind.format = FORMAT_IMAGE;
        return true;
    }
    if (!input->is_store && !format_detect(input->path, &scan->kind, error))
        return false;
    for (enum dataset_format format = FORMAT_UNKNOWN + 1; format < FORMAT_COUNT; format++)
        if (format_row(format)->claims && format_row(format)->claims(scan))
            scan->kind.format = format;
    return true;
}

static bool omit_file(struct scan *scan, struct error *error)
{
    struct omitted file = {omission_of_name(input_relative(scan->input)), scan->kind.bytes,
                           UNKNOWN_NUMBER};
    return scan_omit(scan, NULL, file, error);
}

static bool scan_file(void *context, size_t worker, size_t task, struct error *error)
{
    struct pass *pass = context;
    const struct input *input = &pass->inputs->files.items[task];
    if (comes_last(input) != pass->is_at_text_tables)
        return true;
    struct scan scan = {.options = pass->options,
                        .listener = pass->listener,
                        .input_id = task,
                        .input = input,
                        .kind.bytes = input->bytes,
                        .threads = pass->threads_a_file,
                        .bytes_counted = pass->counts_files ? input->bytes : 0,
                        .scratch = &pass->scratch[worker][0],
                        .listener_scratch = &pass->scratch[worker][1]};
    const char *relative = input_relative(input);
    bool is_left_out = survey_excludes(pass->options, relative) || holds_labels(pass, input) ||
                       name_is_a_note(relative);
    if (!is_left_out && !identify(&scan, error)) {
        pass->recognised[task] = true;
        return scan_damage(&scan, UNKNOWN_NUMBER, error);
    }
    pass->recognised[task] = scan.kind.format != FORMAT_UNKNOWN;
    scan.split = input_split(input, scan.kind.format == FORMAT_IMAGE);
    if (!(pass->recognised[task] ? format_row(scan.kind.format)->scan : omit_file)(&scan, error))
        return false;
    if (!format_row(scan.kind.format)->is_table) {
        pass->weights[input->argument_id].samples += scan.samples;
        pass->weights[input->argument_id].sample_bytes += scan.sample_bytes;
    }
    scan_advance(&scan, UINT64_MAX);
    return (!pass->listener->on_file || pass->listener->on_file(&scan, error)) &&
           progress_advance(pass->options->progress, pass->counts_files, error);
}

static bool check_arguments(const struct pass *pass, struct error *error)
{
    const struct format_titles formats = format_titles(false);
    const struct input *files = pass->inputs->files.items;
    const char *maybe_tokens = NULL;
    bool recognised = false;
    for (size_t i = 0; i < pass->inputs->files.count; i++) {
        recognised |= pass->recognised[i];
        if (!maybe_tokens && name_suits_tokens(files[i].path) && pass->options->tokens.type == 0)
            maybe_tokens = files[i].path;
        if (i + 1 < pass->inputs->files.count && files[i + 1].argument == files[i].argument)
            continue;
        if (!recognised && maybe_tokens)
            return error_set(error, "%s is not in a format that feedscope knows; " TOKEN_HINT,
                             maybe_tokens);
        if (!recognised && *input_relative(&files[i]))
            return error_set(error, "%s holds no %s file", files[i].argument, formats.text);
        if (!recognised)
            return error_set(error, "%s is not a %s file, or is damaged at offset 0", files[i].path,
                             formats.text);
        recognised = false;
        maybe_tokens = NULL;
    }
    return true;
}

static bool run_pass(struct pass *pass, struct error *error)
{
    const struct survey_options *options = pass->options;
    size_t count = pass->inputs->files.count, unsized = 0, last = 0;
    uint64_t bytes = 0;
    for (const struct input *input = pass->inputs->files.items;
         input < pass->inputs->files.items + count; input++) {
        const char *relative = input_relative(input);
        bytes += input->bytes;
        unsized += input->bytes == 0;
        if (!comes_last(input))
            continue;
        last++;
        if (omission_of_name(relative) != OMITS_NOTHING && !survey_excludes(options, relative))
            pass->weights[input->argument_id].table_bytes += input->bytes;
    }
    pass->counts_files = unsized > count / 2;
    pass->threads_a_file = MAX(pass->threads / MAX(count - last, 1), 1);
    progress_begin(options->progress, pass->listener->label, pass->counts_files ? count : bytes,
                   pass->counts_files ? "file" : NULL);
    bool ok = workers_run(pass->threads, count, scan_file, pass, error);
    pass->is_at_text_tables = true;
    ok = ok && (last == 0 || workers_run(pass->threads, count, scan_file, pass, error)) &&
         check_arguments(pass, error);
    progress_end(options->progress);
    return ok;
}

bool scan_run(const struct survey_options *options, const struct inputs *inputs,
              const struct scan_listener *listener, struct error *error)
{
    struct pass pass = {options,
                        inputs,
                        listener,
                        workers_count(options->threads),
                        .recognised = calloc(inputs->files.count + 1, sizeof(bool)),
                        .weights =
                            calloc(options->path_count + 1, sizeof(struct argument_weights))};
    bool ok = pass.recognised && pass.weights ? run_pass(&pass, error) : error_no_memory(error);
    python_readers_stop();
    for (size_t i = 0; i < WORKERS_LIMIT; i++) {
        buffer_free(&pass.scratch[i][0]);
        buffer_free(&pass.scratch[i][1]);
    }
    free(pass.recognised);
    free(pass.weights);
    return ok;
}
