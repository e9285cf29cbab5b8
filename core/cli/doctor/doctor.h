/* The checks of forge doctor. Each says what it found, and if that is wrong, how to fix it. */
#pragma once

#include "engine/engine.h"
#include "frame/cli.h"

typedef enum {
    HEALTH_OK,
    HEALTH_WARNING, /* forge works, but not everything will. */
    HEALTH_INVALID, /* A mistake in a config. */
    HEALTH_BROKEN,
    HEALTH_COUNT
} Health;

typedef struct {
    Cli *cli;
    double seconds; /* That a store or runner may take. */
    cJSON *checks;
    guint counts[HEALTH_COUNT];
    const char *check; /* The name of the one under way. */
} Doctor;

/* Records and prints a finding of the check under way. Its fix may follow. */
void doctor_find(Doctor *doctor, Health health, const char *format, ...) G_GNUC_PRINTF(3, 4);
void doctor_fix(Doctor *doctor, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* A finding that is the error's message, as bad as its code. */
void doctor_find_error(Doctor *doctor, const GError *error);

/* Runs another command in silence, and returns its document. `operand` may be NULL. */
cJSON *doctor_ask(const Doctor *doctor, const char *name, const char *operand, GError **error);
/* Runs `work` in a child process, since `culprit` may crash or hang. Returns its text. */
char *doctor_isolate(const Doctor *doctor, char *(*work)(void *user, GError **error), void *user,
                     const char *culprit, GError **error);

/* machine.c */
void check_kernel(Doctor *doctor);
void check_git(Doctor *doctor);
void check_bash(Doctor *doctor);
void check_daemon(Doctor *doctor);
/* home.c */
void check_home(Doctor *doctor);
/* plugins.c */
void check_plugins(Doctor *doctor);
void check_hints(Doctor *doctor);
/* configs.c */
gboolean check_config(Doctor *doctor, const char *file);
void check_configs(Doctor *doctor);
/* checkout.c */
void check_checkout(Doctor *doctor, const Engine *engine);
/* places.c */
void check_store(Doctor *doctor, const Config *config);
void check_runners(Doctor *doctor, Engine *engine);
void check_devices(Doctor *doctor, const Config *config);
