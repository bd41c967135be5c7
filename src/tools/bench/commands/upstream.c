#include "tools/bench/commands/upstream.h"

#include "tools/bench/commands/flags.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const struct flag_family {
    const char *reason;
    const char *switches; /* which take no separate value */
    const char *others;
} FAMILIES[] = {
    {"tune times the input pipeline of one process", "cross_replica_sync print_training_accuracy",
     "variable_update job_name ps_hosts worker_hosts task_index num_ps optimizer "
     "init_learning_rate momentum rmsprop_decay rmsprop_momentum rmsprop_epsilon adam_beta1 "
     "adam_beta2 adam_epsilon weight_decay train_dir fake_input save_model_secs "
     "save_model_steps max_ckpts_to_keep"},
    {"no GPU is used",
     "use_fp16 fp16_vars fp16_enable_auto_loss_scale hierarchical_copy use_unified_memory "
     "timestamped_allocator winograd_nonfused batchnorm_persistent sync_on_finish "
     "force_gpu_compatible allow_growth compute_lr_on_cpu use_nccl",
     "device local_parameter_device gpu_indices gpu_thread_mode per_gpu_thread_count "
     "network_topology gpu_memory_frac_for_testing gpu_kt_max_interval gpu_kt_max_bytes "
     "gpu_kt_max_pending fp16_loss_scale fp16_inc_loss_scale_every_n autotune_threshold trt_mode "
     "trt_max_workspace_size_bytes horovod_device"},
    {"there is no TensorFlow graph or session",
     "xla xla_compile enable_optimizations use_tf_layers use_resource_vars staged_vars mkl "
     "freeze_when_forward_only single_l2_loss_op sparse_to_dense_grads "
     "use_python32_barrier use_numa_affinity use_chrome_trace_format compact_gradient_transfer",
     "rewriter_config graph_file partitioned_graph_file_prefix trace_file tfprof_file debugger "
     "kmp_blocktime kmp_affinity kmp_settings summary_verbosity save_summaries_steps "
     "server_protocol controller_host all_reduce_spec agg_small_grads_max_bytes "
     "agg_small_grads_max_group allreduce_merge_scope gradient_repacking variable_consistency"},
    {"--datasets_num_private_threads sets the threads", "", "num_intra_threads num_inter_threads"},
    {"--datasets_prefetch_buffer_size sets what is prepared ahead", "",
     "multi_device_iterator_max_buffer_size batch_group_size"},
    {"images are always NHWC from -1 to 1, cropped as they are decoded, and distorted in YIQ",
     "fuse_decode_and_crop distort_color_in_yiq ml_perf", "data_format"},
    {"it tunes a kind of training that bench does not do", "",
     "piecewise_learning_rate_schedule num_epochs_per_decay learning_rate_decay_factor "
     "num_learning_rate_warmup_epochs minimum_learning_rate resnet_base_lr gradient_clip "
     "loss_type_to_report backbone_model_path stop_at_top_1_accuracy"},
    {"evaluation is a run of its own, with --eval and the ordinary flags",
     "collect_eval_results_async",
     "eval_dir eval_interval_secs eval_batch_size num_eval_batches num_eval_epochs "
     "eval_during_training_every_n_steps eval_during_training_every_n_epochs "
     "eval_during_training_at_specified_steps eval_during_training_at_specified_epochs"},
    {"the log has one form, and --json gives the figures", "",
     "display_perf_ewma benchmark_log_dir benchmark_test_id"},
};

/* The ignored flags that change what tf_cnn_benchmarks writes, unless they have the value that
 * describes what bench does anyway. */
static const struct writing_flag {
    const char *name;
    const char *harmless_value;
    enum upstream_output changes;
} WRITING_FLAGS[] = {
    {"graph_file", "", OUTPUT_OWN_FILE},
    {"partitioned_graph_file_prefix", "", OUTPUT_OWN_FILE},
    {"trace_file", "", OUTPUT_OWN_FILE},
    {"tfprof_file", "", OUTPUT_OWN_FILE},
    {"benchmark_log_dir", "", OUTPUT_OWN_FILE},
    {"eval_dir", "", OUTPUT_EVAL_EVENTS},
    {"save_summaries_steps", "0", OUTPUT_CHECKPOINTS | OUTPUT_EVAL_EVENTS},
    {"piecewise_learning_rate_schedule", "", OUTPUT_CHECKPOINTS},
    {"num_epochs_per_decay", "0", OUTPUT_CHECKPOINTS},
    {"learning_rate_decay_factor", "0", OUTPUT_CHECKPOINTS},
    {"num_learning_rate_warmup_epochs", "0", OUTPUT_CHECKPOINTS},
    {"minimum_learning_rate", "0", OUTPUT_CHECKPOINTS},
    {"gradient_clip", "", OUTPUT_CHECKPOINTS},
    {"backbone_model_path", "", OUTPUT_CHECKPOINTS},
    {"stop_at_top_1_accuracy", "0", OUTPUT_CHECKPOINTS},
    {"staged_vars", "0", OUTPUT_CHECKPOINTS},
    {"variable_consistency", "strong", OUTPUT_CHECKPOINTS},
    {"use_fp16", "0", OUTPUT_CHECKPOINTS | OUTPUT_SAMPLES},
    {"ml_perf", "0", OUTPUT_CHECKPOINTS | OUTPUT_SAMPLES},
    {"data_format", "NHWC", OUTPUT_CHECKPOINTS | OUTPUT_SAMPLES},
    {"distort_color_in_yiq", "1", OUTPUT_DISTORTED_IMAGES},
    {"eval_batch_size", "0", OUTPUT_EVAL_SAMPLES},
    {"num_eval_batches", "", OUTPUT_EVAL_SAMPLES},
    {"num_eval_epochs", "", OUTPUT_EVAL_SAMPLES},
};
_Static_assert(COUNT_OF(WRITING_FLAGS) <= 64, "each has a bit of a uint64_t");

static bool is_listed(const char *list, const char *name, size_t length)
{
    for (struct flag_name listed = {0}; flag_names_next(&list, &listed);)
        if (strlen(listed.text) == length && memcmp(listed.text, name, length) == 0)
            return true;
    return false;
}

static const struct flag_family *family_of(const char *name, size_t length, bool *takes_value)
{
    bool negated = length > 2 && strncmp(name, "no", 2) == 0;
    for (size_t i = 0; i < COUNT_OF(FAMILIES); i++) {
        const struct flag_family *family = &FAMILIES[i];
        *takes_value = is_listed(family->others, name, length);
        if (*takes_value || is_listed(family->switches, name, length) ||
            (negated && is_listed(family->switches, name + 2, length - 2)))
            return family;
    }
    return NULL;
}

static bool is_option(const struct option_group *groups, const char *name, size_t length)
{
    for (; groups->options; groups++)
        for (const struct option *option = groups->options; option->name; option++)
            if (is_listed(option->name, name, length) ||
                (strncmp(name, "no", 2) == 0 && is_listed(option->name, name + 2, length - 2)))
                return true;
    return false;
}

static bool is_harmless(const struct writing_flag *flag, const char *value)
{
    if (strcasecmp(value, "true") == 0 || strcasecmp(value, "false") == 0)
        value = strcasecmp(value, "true") == 0 ? "1" : "0";
    char *end;
    if (strtod(value, &end) == 0 && end > value && !*end)
        value = "0";
    return strcmp(value, flag->harmless_value) == 0;
}

/* Updates the flag's bit, since the last of several values counts. True if the bit is now set. */
static bool note_writing(uint64_t *unsupported, const char *name, size_t length, const char *value)
{
    for (size_t i = 0; i < COUNT_OF(WRITING_FLAGS); i++) {
        const struct writing_flag *flag = &WRITING_FLAGS[i];
        bool is_negated =
            strncmp(name, "no", 2) == 0 && is_listed(flag->name, name + 2, length - 2);
        if (!is_negated && !is_listed(flag->name, name, length))
            continue;
        bool changes = !is_harmless(flag, is_negated ? "false" : value);
        *unsupported = (*unsupported & ~(UINT64_C(1) << i)) | (uint64_t)changes << i;
        return changes;
    }
    return false;
}

static void warn_ignored(const char *name, size_t length, const struct flag_family *family)
{
    command_warn("--%.*s means nothing here and is ignored: %s", (int)length, name, family->reason);
}

uint64_t upstream_flags_remove(char **arguments, const struct option_group *groups, bool warns)
{
    uint64_t unsupported = 0;
    char **kept = arguments;
    for (char **next = arguments; *next; next++) {
        const char *word = *next;
        size_t length = strcspn(word, "=");
        bool takes_value;
        const struct flag_family *family =
            strncmp(word, "--", 2) == 0 ? family_of(word + 2, length - 2, &takes_value) : NULL;
        if (!family || is_option(groups, word + 2, length - 2)) {
            *kept++ = *next;
            continue;
        }
        const char *value = word[length] ? word + length + 1 : "true";
        if (takes_value && !word[length] && next[1] && strncmp(next[1], "--", 2) != 0)
            value = *++next;
        if (!note_writing(&unsupported, word + 2, length - 2, value) && warns)
            warn_ignored(word + 2, length - 2, family);
    }
    *kept = NULL;
    return unsupported;
}

bool upstream_flags_check(uint64_t unsupported, unsigned outputs, bool warns, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(WRITING_FLAGS); i++) {
        const char *name = WRITING_FLAGS[i].name;
        unsigned changed = WRITING_FLAGS[i].changes & (outputs | OUTPUT_OWN_FILE);
        bool takes_value;
        const struct flag_family *family = family_of(name, strlen(name), &takes_value);
        if (!family || !(unsupported >> i & 1))
            continue;
        if (changed)
            return error_set(error, "--%s %s, and is not supported; leave it out", name,
                             changed & (OUTPUT_OWN_FILE | OUTPUT_EVAL_EVENTS)
                                 ? "asks for a file that feedscope does not write"
                             : changed & OUTPUT_CHECKPOINTS
                                 ? "would change what is saved in --train_dir"
                                 : "would change the samples that are saved or trained on");
        if (warns)
            warn_ignored(name, strlen(name), family);
    }
    return true;
}
