#include "diagnose/diagnosis.h"

const char *const VERDICT_NAMES[] = {"unknown", "storage",         "preprocessing",
                                     "startup", "not-input-bound", NULL};
const char *const SEVERITY_NAMES[] = {"info", "warning", "error", NULL};
