#include "doctor.h"

#include "base/error.h"
#include "base/mask.h"
#include "base/text.h"
#include "frame/isolate.h"

/* For a child that has been asked to stop, as a runner is when its time is up. */
enum { GRACE_SECONDS = 3 };
enum { STATUS_WIDTH = 7, CHECK_WIDTH = 10, TEXT_COLUMN = STATUS_WIDTH + CHECK_WIDTH + 2 };

static void print_row(const Doctor *doctor, Tone tone, const char *status, const char *check,
                      const char *text) {
    g_autoptr(GString) lines = g_string_new(text);
    g_autofree char *line_break = g_strdup_printf("\n%*s", TEXT_COLUMN, "");
    g_string_replace(lines, "\n", line_break, 0);
    screen_say(doctor->cli->screen, tone, "%-*s %-*s %s", STATUS_WIDTH, status, CHECK_WIDTH, check,
               lines->str);
}

void doctor_find(Doctor *doctor, Health health, const char *format, ...) {
    static const char *const statuses[] = {"ok", "warning", "failed", "failed"};
    /* What a signal cut short has found nothing. */
    if (doctor->cli->host->stop_signal)
        return;
    FORMAT_ARGUMENTS(text, format);
    g_autofree char *masked = g_strchomp(mask_text(text));
    cJSON *finding = json_append_object(doctor->checks);
    json_set_text(finding, "name", doctor->check);
    json_set_text(finding, "status", statuses[health]);
    json_set_text(finding, "detail", masked);
    doctor->counts[health]++;
    print_row(doctor,
              health > HEALTH_WARNING ? SAY_BAD
              : health                ? SAY_HEADING
                                      : SAY_INFO,
              statuses[health], doctor->check, masked);
}

void doctor_fix(Doctor *doctor, const char *format, ...) {
    if (doctor->cli->host->stop_signal)
        return;
    FORMAT_ARGUMENTS(text, format);
    g_autofree char *masked = mask_text(text);
    json_set_text(doctor->checks->child->prev, "fix", masked);
    print_row(doctor, SAY_INFO, "", "      fix:", masked);
}

void doctor_find_error(Doctor *doctor, const GError *error) {
    doctor_find(doctor, error_code(error) == ERROR_USAGE ? HEALTH_INVALID : HEALTH_BROKEN, "%s",
                error->message);
}

cJSON *doctor_ask(const Doctor *doctor, const char *name, const char *operand, GError **error) {
    g_autoptr(cJSON) document = cJSON_CreateObject();
    g_autoptr(GPtrArray) operands = g_ptr_array_new();
    if (operand)
        g_ptr_array_add(operands, (char *)operand);
    const Command *command = command_named(name, NULL);
    Cli inner = *doctor->cli;
    inner.command = command->name;
    inner.document = document;
    inner.arguments.operands = operands;
    inner.screen->muted = TRUE;
    gboolean answered = command->run(&inner, error);
    inner.screen->muted = FALSE;
    return answered ? g_steal_pointer(&document) : NULL;
}

char *doctor_isolate(const Doctor *doctor, char *(*work)(void *user, GError **error), void *user,
                     const char *culprit, GError **error) {
    Isolated job = {work, user, culprit, .seconds = doctor->seconds + GRACE_SECONDS};
    return isolate_run(doctor->cli->host, &job, error);
}
