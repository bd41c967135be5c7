/* `feedscope --manual`: the part of the man page that the commands' tables give. The build puts it
 * after packaging/feedscope.1.in. */
#ifndef FEEDSCOPE_CLI_MANUAL_H
#define FEEDSCOPE_CLI_MANUAL_H

void manual_write_commands(void);

#endif
