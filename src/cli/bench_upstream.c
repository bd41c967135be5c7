#include "cli/bench_upstream.h"

#include "cli/bench_flags.h"

#include <string.h>

static const struct flag_family {
    const char *reason;
    const char *switches; /* which take no separate value */
    const char *others;
} FAMILIES[] = {
    {"tune times the input pipeline of one process", "cross_replica_sync print_training_accuracy",
     "variable_update job_name ps_hosts worker_hosts task_index num_ps optimizer "
     "init_learning_rate momentum weight_decay train_dir fake_input save_model_secs "
     "save_model_steps max_ckpts_to_keep"},
    {"no GPU is used",
     "use_fp16 fp16_vars fp16_enable_auto_loss_scale hierarchical_copy use_unified_memory "
     "timestamped_allocator winograd_nonfused batchnorm_persistent sync_on_finish "
     "force_gpu_compatible allow_growth compute_lr_on_cpu",
     "device local_parameter_device gpu_indices gpu_thread_mode per_gpu_thread_count "
     "network_topology gpu_memory_frac_for_testing gpu_kt_max_interval gpu_kt_max_bytes "
     "gpu_kt_max_pending fp16_loss_scale fp16_inc_loss_scale_every_n autotune_threshold trt_mode "
     "trt_max_workspace_size_bytes horovod_device"},
    {"there is no TensorFlow graph or session",
     "xla xla_compile enable_optimizations use_tf_layers use_resource_vars staged_vars mkl "
     "forward_only freeze_when_forward_only single_l2_loss_op sparse_to_dense_grads "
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
     "num_learning_rate_warmup_epochs minimum_learning_rate resnet_base_lr rmsprop_decay "
     "rmsprop_momentum rmsprop_epsilon adam_beta1 adam_beta2 adam_epsilon gradient_clip "
     "loss_type_to_report backbone_model_path "
     "stop_at_top_1_accuracy"},
    {"evaluation is a run of its own, with --eval and the ordinary flags",
     "collect_eval_results_async",
     "eval_dir eval_interval_secs eval_batch_size num_eval_batches num_eval_epochs "
     "eval_during_training_every_n_steps eval_during_training_every_n_epochs "
     "eval_during_training_at_specified_steps eval_during_training_at_specified_epochs"},
    {"the log has one form, and --json gives the figures", "",
     "display_perf_ewma benchmark_log_dir benchmark_test_id"},
};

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

void upstream_flags_remove(char **arguments, const struct option_group *groups, bool warns)
{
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
        if (warns)
            command_warn("%.*s means nothing here and is ignored: %s", (int)length, word,
                         family->reason);
        if (takes_value && !word[length] && next[1] && strncmp(next[1], "--", 2) != 0)
            next++;
    }
    *kept = NULL;
}
