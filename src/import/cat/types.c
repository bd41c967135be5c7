#include "import/cat/types.h"

const struct cat_type CAT_TYPES[] = {
    {"CREATE", 1, CALL_FORK},
    {"START", 2, CALL_EXEC},
    {"END", 3, CALL_EXIT},
    {"JOIN", 4, CALL_WAIT},
    {"SND", 8, CALL_SEND},
    {"RCV", 9, CALL_RECEIVE},
    {"CLOSE", 10, CALL_SOCKET_CLOSE},
    {"CONNECT", 11, CALL_CONNECT},
    {"ACCEPT", 12, CALL_ACCEPT},
    {"SHUTDOWN", 13, CALL_SHUTDOWN},
    {"WR", 21, CALL_WRITE},
    {"RD", 22, CALL_READ},
    {"OPEN", 23, CALL_OPEN},
    {0},
};

const char *const CAT_SCHEME_NAMES[] = {"none", "feedscope", "catbpf", "catstrace"};
