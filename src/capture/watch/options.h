/* What a recorder is to do for those who watch its job. Zeroed, it only keeps its status. */
#ifndef FEEDSCOPE_CAPTURE_WATCH_OPTIONS_H
#define FEEDSCOPE_CAPTURE_WATCH_OPTIONS_H

struct watch_options {
    double stall_seconds; /* the least that counts as a stall, or 0 for none */
    const char *prometheus, *tensorboard;
    /* Run now and then with two arguments, REFRESH_WORD and the recorder's file. May be NULL. */
    const char *refresher;
    /* These are called on another thread. They may be NULL. */
    void (*tell_stall)(const char *notice);
    void (*warn)(const char *text);
};

#define REFRESH_WORD "--refresh"

#endif
