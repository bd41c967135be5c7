#include "cli/top_screen.h"

#include "base/clock.h"
#include "tools/top/view.h"

#include <curses.h>
#include <locale.h>
#include <poll.h>
#include <unistd.h>

/* `first` is the first line to show. It is kept within the text. */
static bool draw(const struct follower *follower, int *first)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return false;
    top_write_text(out, follower->trace, &follower->job, (size_t)COLS);
    bool ok = fclose(out) == 0;
    int count = 0, room = MAX(LINES - 1, 1);
    for (size_t i = 0; ok && i < size; i++)
        count += text[i] == '\n';
    *first = MAX(MIN(*first, count - room), 0);
    erase();
    char *rest = text;
    for (int number = 0; number < MIN(count, *first + room); number++) {
        const char *line = strsep(&rest, "\n");
        attrset(number == 0 ? A_BOLD : A_NORMAL);
        if (number >= *first)
            mvaddstr(number - *first, 0, line);
    }
    move(LINES - 1, 0);
    clrtoeol();
    attrset(A_REVERSE);
    if (count > room)
        printw("q quits; the arrows scroll (%d to %d of %d)", *first + 1, *first + room, count);
    else
        addstr("q quits");
    refresh();
    free(text);
    return ok;
}

static int lines_for(int key, int first)
{
    switch (key) {
    case KEY_DOWN:
    case 'j':
        return 1;
    case KEY_UP:
    case 'k':
        return -1;
    case KEY_NPAGE:
    case ' ':
        return LINES - 1;
    case KEY_PPAGE:
        return 1 - LINES;
    case KEY_HOME:
        return -first;
    default:
        return 0;
    }
}

/* A terminal that has gone gives no key, and does not wait for one. */
static bool has_hung_up(void)
{
    struct pollfd input = {STDIN_FILENO};
    return poll(&input, 1, 0) > 0;
}

static bool follow(struct follower *follower, struct error *error)
{
    for (int first = 0;;) {
        if (!draw(follower, &first) || (follower_diagnose(follower) && !draw(follower, &first)))
            return error_no_memory(error);
        timeout((int)(MAX(follower->next_update_ns - clock_monotonic_ns(), 0) / NS_PER_MS) + 1);
        int key = getch();
        if (key == 'q' || key == 'Q' || (key == ERR && has_hung_up()))
            return true;
        first += lines_for(key, first);
        if (clock_monotonic_ns() >= follower->next_update_ns && !follower_update(follower, error))
            return false;
    }
}

bool top_screen_run(struct follower *follower, struct error *error)
{
    setlocale(LC_CTYPE, "");
    SCREEN *screen = newterm(NULL, stdout, stdin);
    if (!screen)
        return error_set(error, "the terminal's type, TERM=%s, is not known; --once works anywhere",
                         getenv("TERM") ?: "");
    cbreak();
    noecho();
    keypad(stdscr, TRUE);
    curs_set(0);
    bool ok = follow(follower, error);
    endwin();
    delscreen(screen);
    return ok;
}
