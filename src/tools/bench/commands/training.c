#include "tools/bench/commands/training.h"

#include "tools/bench/train/model.h"

#define SETTING(name) offsetof(struct bench_flags, settings.name)

static const char *const OPTIMIZERS[] = {"sgd", "momentum", "rmsprop", "adam", NULL};
static const char *const FAKE_INPUTS[] = {"none", "zeros_and_ones", NULL};

const struct option BENCH_TRAINING_OPTIONS[] = {
    {"optimizer", OPTION_CHOICE, SETTING(training.optimizer), NULL, "how a model is trained",
     .initial = "sgd", .choices = OPTIMIZERS},
    {"init_learning_rate", OPTION_NUMBER, SETTING(training.learning_rate), "RATE",
     "the learning rate (default: the model's)", .maximum = 1e6},
    {"momentum", OPTION_NUMBER, SETTING(training.momentum), "N", "of --optimizer=momentum",
     .initial = "0.9", .maximum = 1},
    {"rmsprop_decay", OPTION_NUMBER, SETTING(training.rmsprop.decay), "N", "of --optimizer=rmsprop",
     .initial = "0.9", .maximum = 1},
    {"rmsprop_momentum", OPTION_NUMBER, SETTING(training.rmsprop.momentum), "N",
     "of --optimizer=rmsprop", .initial = "0.9", .maximum = 1},
    {"rmsprop_epsilon", OPTION_NUMBER, SETTING(training.rmsprop.epsilon), "N",
     "of --optimizer=rmsprop", .initial = "1", .maximum = 1e6},
    {"adam_beta1", OPTION_NUMBER, SETTING(training.adam.beta1), "N", "of --optimizer=adam",
     .initial = "0.9", .maximum = 0.999999},
    {"adam_beta2", OPTION_NUMBER, SETTING(training.adam.beta2), "N", "of --optimizer=adam",
     .initial = "0.999", .maximum = 0.999999},
    {"adam_epsilon", OPTION_NUMBER, SETTING(training.adam.epsilon), "N", "of --optimizer=adam",
     .initial = "1e-8", .maximum = 1e6},
    {"weight_decay", OPTION_NUMBER, SETTING(training.weight_decay), "N",
     "the weight of the L2 loss", .initial = "0.00004", .maximum = 1e6},
    {"num_classes", OPTION_INTEGER, SETTING(classes), "N",
     "the highest label (default: by --data_name)", .minimum = 1, .maximum = 1 << 16},
    {"fake_input", OPTION_CHOICE, SETTING(fake_input), NULL,
     "images of all 0 and all 1, so labelled, in place of data", .initial = "none",
     .choices = FAKE_INPUTS},
    {"print_training_accuracy", OPTION_FLAG, SETTING(training.print_accuracy), NULL,
     "log each step's top-1 and top-5 accuracy"},
    {"train_dir", OPTION_TEXT, SETTING(training.train_dir), "DIR",
     "where checkpoints go; the newest there is resumed or evaluated"},
    {"save_model_steps", OPTION_INTEGER, SETTING(training.save_steps), "N",
     "steps between checkpoints (default: one at the end)", .maximum = 1e11},
    {"save_model_secs", OPTION_NUMBER, SETTING(training.save_seconds), "SECONDS",
     "time between checkpoints", .maximum = 1e8},
    {"max_ckpts_to_keep", OPTION_INTEGER, SETTING(training.kept_checkpoints), "N",
     "older checkpoints are removed; 0 keeps all", .initial = "5", .maximum = 1e9},

    {"variable_update", OPTION_CHOICE, SETTING(variable_update), NULL,
     "how devices and workers share gradients", .initial = "parameter_server",
     .choices = VARIABLE_UPDATE_NAMES},
    {"cross_replica_sync", OPTION_FLAG, SETTING(cross_replica_sync), NULL,
     "workers wait for each other after each step", .initial = "true"},
    {"num_ps", OPTION_INTEGER, SETTING(servers), "K",
     "under mpirun, the last K ranks are parameter servers", .initial = "0", .maximum = 4096},
    {"shard_by", OPTION_CHOICE, SETTING(sharding), NULL,
     "how workers split the data; auto is by file unless files are too few", .initial = "auto",
     .choices = SHARDING_NAMES},
    /* MPI promises 32,767 tags, and each bucket has one. */
    {"gradient_size", OPTION_SIZE, SETTING(gradient_bytes), "SIZE",
     "what an emulated accelerator exchanges at each step (default: the model's)", .maximum = 1e11},
    {"mpi", OPTION_FLAG, offsetof(struct bench_flags, joins_ranks), NULL,
     "under a launcher, join the other ranks; false runs separate copies", .initial = "true"},
    {0},
};

static bool resolve_model(struct bench_settings *settings, const struct parsed_arguments *parsed,
                          struct error *error)
{
    struct training_settings *training = &settings->training;
    const struct model *model = training->model;
    if (training->train_dir && !*training->train_dir)
        return error_set(error, "--train_dir is empty; leave it out for no checkpoints");
    if (!model)
        return !training->train_dir || settings->emulated ||
               error_set(error, "--train_dir needs a --model, which gives a checkpoint its size");
    if (settings->eval && !training->train_dir)
        return error_set(error, "--eval with --model=%s needs the --train_dir of its checkpoints",
                         model->name);
    if (settings->data_dir && settings->preprocessor == PREPROCESSOR_NONE)
        return error_set(error, "--model=%s needs images, and --input_preprocessor=none makes none",
                         model->name);
    if (!options_given(parsed, "init_learning_rate"))
        training->learning_rate = model->learning_rate;
    if (settings->eval && !options_given(parsed, "num_warmup_batches"))
        settings->warmup_batches = 0;
    return true;
}

bool bench_training_resolve(struct bench_flags *flags, const struct parsed_arguments *parsed,
                            uint32_t ranks, struct error *error)
{
    struct bench_settings *settings = &flags->settings;
    const struct model *model = settings->training.model;
    if (settings->fake_input != FAKE_INPUT_NONE || (model && !model->classifies))
        settings->data_dir = NULL;
    if (settings->servers > 0 && !variable_update_is_in_turn(settings->variable_update))
        return error_set(error,
                         "--variable_update=%s uses no parameter servers; leave out --num_ps",
                         VARIABLE_UPDATE_NAMES[settings->variable_update]);
    if (settings->servers >= ranks)
        return error_set(error,
                         "--num_ps=%d leaves no worker; start more ranks than servers, as with "
                         "'mpirun -n %d feedscope bench'",
                         (int)settings->servers, (int)settings->servers + 1);
    return resolve_model(settings, parsed, error);
}

#define RMSPROP_FLAGS "rmsprop_decay rmsprop_momentum rmsprop_epsilon "
#define ADAM_FLAGS "adam_beta1 adam_beta2 adam_epsilon "
#define LEARNING_FLAGS "init_learning_rate momentum weight_decay " RMSPROP_FLAGS ADAM_FLAGS
#define SAVING_FLAGS "save_model_steps save_model_secs max_ckpts_to_keep "

void bench_training_warn(const struct plan *plan, const struct parsed_arguments *parsed)
{
    const struct bench_settings *settings = &plan->settings;
    const struct model *model = settings->training.model;
    bool is_alone = place_ranks(&plan->place) == 1;
    bool is_test = model && !model->classifies;
    enum optimizer optimizer = settings->training.optimizer;
    bool is_named = model || settings->emulated, learns = settings_make_gradients(settings);
    const char *not_learning = settings->eval ? "with --eval" : "with --forward_only";
    char with_optimizer[32];
    snprintf(with_optimizer, sizeof with_optimizer, "with --optimizer=%s", OPTIMIZERS[optimizer]);
    const struct flag_rule rules[] = {
        {!model, "without --model=" MODEL_CHOICES, LEARNING_FLAGS "print_training_accuracy"},
        {!is_named, "without a --model", "optimizer " SAVING_FLAGS},
        {model && !learns, not_learning, LEARNING_FLAGS},
        {is_named && !learns, not_learning, "optimizer " SAVING_FLAGS},
        {!model && !is_alone && settings->forward_only, "with --forward_only", "gradient_size"},
        {is_named && learns && !plan->saves, "without --train_dir", SAVING_FLAGS},
        {settings->emulated && learns && !plan->saves, "on an emulated model without --train_dir",
         "optimizer"},
        {plan->trains && optimizer != OPTIMIZER_MOMENTUM, with_optimizer, "momentum"},
        {plan->trains && optimizer != OPTIMIZER_RMSPROP, with_optimizer, RMSPROP_FLAGS},
        {plan->trains && optimizer != OPTIMIZER_ADAM, with_optimizer, ADAM_FLAGS},
        {model != NULL, "with a model that really runs", "step_time accelerator gradient_size"},
        {is_test, "with --model=test_model, which has inputs of its own and no labels",
         "data_dir data_name image_size num_classes print_training_accuracy"},
        {!is_test && settings->fake_input != FAKE_INPUT_NONE, "with --fake_input", "data_dir"},
        {is_alone, "in one process; mpirun starts several", "shard_by cross_replica_sync"},
        {is_alone && !model, "in one process; mpirun starts several",
         "variable_update gradient_size"},
        {plan->lockstep && !settings->cross_replica_sync,
         settings->variable_update == UPDATE_PARAMETER_SERVER
             ? "without --num_ps: the workers' exchange is a barrier too"
             : "with this --variable_update, whose exchange is a barrier too",
         "cross_replica_sync"},
    };
    flag_rules_warn(rules, COUNT_OF(rules), parsed);
    if (plan->place.servers > 0 && plan->route != ROUTE_SERVERS)
        command_warn("the parameter servers are idle: this run makes no gradient");
}
