#include "tools/bench/views/json.h"

#include "render/table.h"

#include <math.h>

static void write_plan(struct json *json, const struct plan *plan)
{
    const struct fileset *fileset = plan->fileset;
    json_begin_object(json, "plan");
    json_string(json, "format", fileset ? format_name(fileset->format) : "synthetic");
    json_uint(json, "files", fileset ? fileset_count(fileset) : 0);
    json_uint(json, "bytes", fileset ? fileset->bytes : 0);
    json_bool(json, "bytes_estimated", fileset && fileset->bytes_estimated);
    cell_write_json(json, "sample_bytes",
                    CELL_IF(plan->sample_bytes > 0, COUNT, plan->sample_bytes));
    json_uint(json, "open_files", plan->readers);
    json_uint(json, "cycle_length", plan->cycle_length);
    json_uint(json, "read_bytes", plan->settings.read_bytes);
    json_uint(json, "shuffle_samples", plan->shuffle_samples);
    json_uint(json, "threads", plan->threads);
    cell_write_json(json, "image_size", CELL_IF(plan->image_size > 0, COUNT, plan->image_size));
    json_uint(json, "step_samples", plan->step_samples);
    json_uint(json, "prefetch_steps", plan->batch_slots - 1);
    json_double(json, "step_seconds",
                plan->settings.step_seconds > 0 ? plan->settings.step_seconds : NAN);
    json_string(json, "accelerator", plan->settings.accelerator);
    json_uint(json, "workers", plan->place.workers);
    json_uint(json, "parameter_servers", plan->place.servers);
    json_string(json, "shard_by", SHARDING_NAMES[plan->sharding]);
    json_uint(json, "all_files", plan->all_files);
    json_string(json, "variable_update", VARIABLE_UPDATE_NAMES[plan->settings.variable_update]);
    json_uint(json, "gradient_bytes",
              plan->route == ROUTE_NONE ? 0 : plan->variable_count * sizeof(float));
    json_bool(json, "lockstep", plan->lockstep);
    json_begin_row(json, "buffer_bytes");
    for (int kind = 0; kind < BUFFER_KIND_COUNT; kind++)
        json_uint(json, BUFFER_NAMES[kind], plan->buffer_bytes[kind]);
    json_end_object(json);
    json_uint(json, "memory_bytes", plan->memory_bytes);
    json_uint(json, "memory_limit_bytes", plan->memory_limit_bytes);
    json_end_object(json);
}

static void write_stages(struct json *json, const struct pipeline_totals *totals)
{
    json_begin_object(json, "stages");
    for (int stage = 0; stage < STAGE_COUNT; stage++) {
        const struct stage_time *time = &totals->stages[stage];
        json_begin_row(json, STAGE_NAMES[stage]);
        json_uint(json, "threads", time->threads);
        json_seconds(json, "busy_seconds", time->busy_ns);
        json_seconds(json, "cpu_seconds", time->cpu_ns);
        json_seconds(json, "blocked_on_input_seconds", time->starved_ns);
        json_seconds(json, "blocked_on_output_seconds", time->blocked_ns);
        json_end_object(json);
    }
    json_end_object(json);
    json_begin_row(json, "preprocess_seconds");
    for (int part = 0; part < PREPROCESS_PART_COUNT; part++)
        json_seconds(json, PREPROCESS_PART_NAMES[part], totals->preprocess_ns[part]);
    json_end_object(json);
}

static void write_epochs(struct json *json, const epoch_list *epochs, bool accounted)
{
    json_begin_array(json, "epochs");
    for (size_t i = 0; i < epochs->count; i++) {
        const struct epoch *epoch = &epochs->items[i];
        json_begin_row(json, NULL);
        json_uint(json, "samples", epoch->samples);
        json_bool(json, "complete", epoch->complete);
        json_uint(json, "reads", epoch->reads);
        json_uint(json, "bytes_read", epoch->bytes_read);
        cell_write_json(json, "storage_bytes_read",
                        CELL_IF(accounted, COUNT, epoch->storage_bytes_read));
        cell_write_json(json, "page_cache_bytes",
                        CELL_IF(accounted, COUNT, epoch->page_cache_bytes));
        json_uint(json, "own_cache_bytes", epoch->own_cache_bytes);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_mlperf(struct json *json, const struct plan *plan,
                         const struct run_result *result)
{
    const struct workload *preset = plan->settings.preset;
    if (!preset || !plan->fileset || isnan(result->utilisation)) {
        json_null(json, "mlperf");
        return;
    }
    json_begin_row(json, "mlperf");
    json_string(json, "workload", preset->name);
    json_double(json, "passing_utilisation", preset->passing_utilisation);
    json_bool(json, "passes", result->passes);
    json_bool(json, "enough_data", result->enough_data);
    json_bool(json, "enough_steps", result->enough_steps);
    json_end_object(json);
}

/* What a worker and the whole run both have. */
static void write_steps(struct json *json, const struct plan *plan, const struct run_result *result)
{
    const struct model *model = plan->settings.training.model;
    const struct model_score *score = plan->trains ? &result->last_score : &result->score;
    double labelled = model && model->classifies ? score->samples : NAN;
    json_double(json, "images_per_second", result->speed.mean);
    json_double(json, "uncertainty", result->speed.uncertainty);
    json_double(json, "jitter", result->speed.jitter);
    json_uint(json, "steps", result->steps);
    json_uint(json, "samples", result->samples);
    json_double(json, "seconds", result->seconds);
    json_double(json, "first_batch_seconds", result->first_batch_seconds);
    json_double(json, "whole_seconds", result->whole_seconds);
    json_double(json, "input_wait_seconds", result->wait_seconds);
    json_double(json, "longest_wait_seconds", result->longest_wait_seconds);
    json_double(json, "compute_seconds", result->compute_seconds);
    json_double(json, "exchange_wait_seconds", result->exchange_seconds);
    json_double(json, "checkpoint_seconds", result->checkpoint_seconds);
    json_double(json, "utilisation", result->utilisation);
    json_double(json, "loss", model ? score->loss / score->samples : NAN);
    json_double(json, "top_1_accuracy", score->top_1 / labelled);
    json_double(json, "top_5_accuracy", score->top_5 / labelled);
}

static void write_worker_results(struct json *json, const struct plan *plan,
                                 const struct worker_results *results)
{
    json_begin_array(json, "workers");
    for (uint32_t rank = 0; rank < results->count; rank++) {
        const struct worker_result *worker = &results->workers[rank];
        const struct epoch *read = &worker->run.all_epochs;
        json_begin_object(json, NULL);
        json_uint(json, "rank", rank);
        json_string(json, "host", worker->host);
        json_uint(json, "files", worker->files);
        json_uint(json, "bytes_read", read->bytes_read);
        cell_write_json(json, "storage_bytes_read",
                        CELL_IF(worker->run.storage_accounted, COUNT, read->storage_bytes_read));
        write_steps(json, plan, &worker->run);
        write_stages(json, &worker->run.totals);
        json_end_object(json);
    }
    json_end_array(json);
    const struct straggler *straggler = &results->straggler;
    if (straggler->cause == STRAGGLER_NONE) {
        json_null(json, "straggler");
        return;
    }
    json_begin_row(json, "straggler");
    json_uint(json, "rank", straggler->rank);
    json_string(json, "host", results->workers[straggler->rank].host);
    json_string(json, "cause", STRAGGLER_CAUSE_NAMES[straggler->cause]);
    json_double(json, "seconds", straggler->seconds);
    json_end_object(json);
}

static void write_result(struct json *json, const struct plan *plan,
                         const struct run_result *result)
{
    const struct pipeline_totals *totals = &result->totals;
    write_steps(json, plan, result);
    cell_write_json(json, "epoch_samples",
                    CELL_IF(totals->epoch_samples > 0, COUNT, totals->epoch_samples));
    json_uint(json, "peak_sample_bytes", totals->peak_sample_bytes);
    json_double(json, "page_cache_share", result->page_cache_share);
    json_bool(json, "fits_page_cache", result->fits_page_cache);
    write_mlperf(json, plan, result);
    write_stages(json, totals);
    write_epochs(json, &totals->epochs, result->storage_accounted);
}

void bench_write_json(FILE *out, const struct bench_job *job, bool has_run)
{
    const struct plan *plan = &job->plan;
    struct json json = {.out = out};
    json_begin_object(&json, NULL);
    json_bool(&json, "accelerator_emulated", plan->settings.step_seconds > 0);
    write_plan(&json, plan);
    if (has_run) {
        write_result(&json, plan, &job->results.total);
        json_bool(&json, "sums_in_shared_memory", job->consumer.exchange.is_shared);
        cell_write_json(&json, "global_step",
                        CELL_IF(plan->settings.training.model || plan->settings.training.train_dir,
                                COUNT, job->consumer.step));
        write_worker_results(&json, plan, &job->results);
    }
    json_end_object(&json);
}
