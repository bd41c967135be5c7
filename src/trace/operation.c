#include "trace/operation.h"

#include <stddef.h>

#define NAME(constant, name) name,
const char *const OP_NAMES[] = {EVERY_OP(NAME) NULL};
const char *const LAYER_NAMES[] = {EVERY_LAYER(NAME) NULL};

#define KIND(number, constant, name, op, layer) [number] = {name, OP_##op, LAYER_##layer},
const struct call_kind CALL_KINDS[] = {EVERY_CALL(KIND)[UINT8_MAX] = {NULL}};
