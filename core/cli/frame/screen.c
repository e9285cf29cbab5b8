#include "screen.h"

#include "base/error.h"
#include "base/mask.h"
#include "base/text.h"

#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define CLEAR_LINE "\r\033[K"

static gboolean is_terminal(FILE *file) {
    return isatty(fileno(file)) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

void screen_init(Screen *screen, gboolean json, gboolean verbose) {
    *screen = (Screen){
        .out = json ? stderr : stdout, .verbose = verbose, .live = !verbose && is_terminal(stderr)};
    g_mutex_init(&screen->lock);
}

static size_t character_width(gunichar c) {
    return g_unichar_iszerowidth(c) ? 0 : g_unichar_iswide(c) ? 2 : 1;
}

size_t screen_width(const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    size_t width = 0;
    for (const char *c = valid; *c; c = g_utf8_next_char(c))
        width += character_width(g_utf8_get_char(c));
    return width;
}

/* Text from steps and commits must not steer the terminal: drops colour codes and controls. */
static char *make_printable(const char *text) {
    char *clean = g_utf8_make_valid(text, -1);
    char *end = clean;
    for (const char *c = clean; *c; c++) {
        if (c[0] == '\033' && c[1] == '[') {
            c += 1 + strspn(c + 2, "0123456789;?");
            c += c[1] != '\0';
        } else if (!g_ascii_iscntrl(*c) || *c == '\n' || *c == '\t') {
            *end++ = *c;
        }
    }
    *end = '\0';
    return clean;
}

static void clear_progress(Screen *screen) {
    if (screen->progressing)
        (void)fputs(CLEAR_LINE, stderr);
    screen->progressing = FALSE;
}

static void print_line(Screen *screen, FILE *file, Tone tone, const char *prefix,
                       const char *line) {
    static const char *const colours[] = {
        [SAY_HEADING] = "1", [SAY_GOOD] = "32", [SAY_BAD] = "31", [SAY_WARNING] = "33"};
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&screen->lock);
    clear_progress(screen);
    g_autofree char *text = make_printable(line);
    const char *no_colour = g_getenv("NO_COLOR");
    const char *start = screen->open_line ? "\n" : "";
    screen->open_line = FALSE;
    if (!colours[tone] || (no_colour && *no_colour) || !is_terminal(file))
        (void)fprintf(file, "%s%s%s\n", start, prefix, text);
    else if (*prefix)
        (void)fprintf(file, "%s\033[%sm%s\033[0m%s\n", start, colours[tone], prefix, text);
    else
        (void)fprintf(file, "%s\033[%sm%s\033[0m\n", start, colours[tone], text);
    (void)fflush(file);
}

static void say(void *user, Tone tone, const char *line) {
    Screen *screen = user;
    if (screen->muted)
        return;
    if (tone == SAY_WARNING)
        print_line(screen, stderr, tone, "warning: ", line);
    else
        print_line(screen, screen->out, tone, "", line);
}

void screen_say(Screen *screen, Tone tone, const char *format, ...) {
    FORMAT_ARGUMENTS(line, format);
    g_autofree char *masked = mask_text(line);
    say(screen, tone, masked);
}

void screen_error(Screen *screen, const char *message) {
    g_autofree char *masked = mask_text(message);
    print_line(screen, stderr, SAY_BAD, "error: ", masked);
}

static void show_output(void *user, forge_stream stream, const char *data, size_t length) {
    Screen *screen = user;
    if (!screen->verbose || !length)
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&screen->lock);
    FILE *file = stream == FORGE_STDOUT ? screen->out : stderr;
    (void)fwrite(data, 1, length, file);
    (void)fflush(file);
    screen->open_line = data[length - 1] != '\n';
}

static void show_progress(void *user, const char *step, double seconds, const char *last_line) {
    Screen *screen = user;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&screen->lock);
    if (!step)
        clear_progress(screen);
    if (!step || !screen->live)
        return;
    struct winsize size = {0};
    size_t room = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80;
    g_autofree char *elapsed = text_from_seconds(seconds);
    g_autofree char *whole =
        g_strdup_printf("    %s %s%s%s", step, elapsed, *last_line ? " | " : "", last_line);
    g_autofree char *masked = mask_text(whole);
    g_autofree char *line = g_strdelimit(make_printable(masked), "\t\n", ' ');
    const char *end = line;
    for (size_t width = 0; *end && (width += character_width(g_utf8_get_char(end))) < room;)
        end = g_utf8_next_char(end);
    (void)fprintf(stderr, CLEAR_LINE "%.*s", (int)(end - line), line);
    screen->progressing = TRUE;
}

Listener screen_listener(Screen *screen) {
    return (Listener){screen, say, show_output, show_progress};
}
