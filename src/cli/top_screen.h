/* `top` on a terminal. Only the program links ncurses, and not the library. */
#ifndef FEEDSCOPE_CLI_TOP_SCREEN_H
#define FEEDSCOPE_CLI_TOP_SCREEN_H

#include "tools/top/follower.h"

/* Shows the job until the user quits. The follower has been updated once. */
bool top_screen_run(struct follower *follower, struct error *error);

#endif
