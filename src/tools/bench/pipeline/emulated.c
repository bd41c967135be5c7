#include "tools/bench/pipeline/emulated.h"

#include "base/array.h"

#include <string.h>

const char *const ACCELERATOR_NAMES[] = {"h100", "a100", "p100", NULL};

/* MLPerf Storage gives the seconds of a batch, and TensorFlow's benchmark images a second. */
#define MLPERF(batch, h100, a100) (h100) / (batch), (a100) / (batch)

static const struct emulated_model MODELS[] = {
    {"resnet50",
     DATA_IMAGENET,
     224,
     400,
     25557032,
     {MLPERF(400, 0.224, 0.435), [ACCELERATOR_P100] = 1.0 / 219}},
    {"resnet50_v1.5", DATA_IMAGENET, 224, 64, 25557032, {MLPERF(400, 0.224, 0.435)}},
    {"resnet56", DATA_CIFAR10, 32, 128, 853018},
    {"resnet101", DATA_IMAGENET, 224, 32, 44549160},
    {"resnet152", DATA_IMAGENET, 224, 32, 60192808, {[ACCELERATOR_P100] = 1.0 / 91.8}},
    {"vgg16", DATA_IMAGENET, 224, 64, 138357544, {[ACCELERATOR_P100] = 1.0 / 154}},
    {"alexnet", DATA_IMAGENET, 227, 512, 61838248, {[ACCELERATOR_P100] = 1.0 / 2987}},
    {"alexnet", DATA_CIFAR10, 32, 128, 1756426},
    {"lenet", DATA_IMAGENET, 28, 32, 2172840},
    {"inception3", DATA_IMAGENET, 299, 32, 23834568, {[ACCELERATOR_P100] = 1.0 / 142}},
    {"googlenet", DATA_IMAGENET, 224, 32, 6624904},
    {"mobilenet", DATA_IMAGENET, 224, 32, 3504872},
    {"unet3d", DATA_IMAGENET, 0, 7, 31190243, {MLPERF(7, 0.323, 0.636)}},
    {"cosmoflow", DATA_IMAGENET, 0, 1, 8907556, {MLPERF(1, 0.0035, 0.00551)}},
};

const struct emulated_model *emulated_model_named(const char *name, enum data_name data_name)
{
    const struct emulated_model *found = NULL;
    for (size_t i = 0; i < COUNT_OF(MODELS); i++)
        if (strcmp(MODELS[i].name, name) == 0 && (!found || MODELS[i].data_name == data_name))
            found = &MODELS[i];
    return found;
}

enum accelerator emulated_model_accelerator(const struct emulated_model *model)
{
    enum accelerator accelerator = ACCELERATOR_H100;
    while (accelerator < ACCELERATOR_COUNT && model->sample_seconds[accelerator] == 0)
        accelerator++;
    return accelerator;
}
