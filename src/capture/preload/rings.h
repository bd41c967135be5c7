/* Noticing io_uring, whose reads and writes no wrapper sees.
 *
 * libuv, and so torchrun and Node, keeps a ring for nothing but changes to its epoll set. A ring of
 * that shape is reported only once something else is found in it. */
#ifndef FEEDSCOPE_CAPTURE_PRELOAD_RINGS_H
#define FEEDSCOPE_CAPTURE_PRELOAD_RINGS_H

/* After io_uring_setup has succeeded. */
void ring_note_setup(int number, unsigned entries, const void *parameters);
/* After io_uring_enter has submitted something. */
void ring_note_submission(int number);

#endif
