/* A runner, opened on one work tree. */
#pragma once

#include "host/instance.h"

typedef struct {
    Instance *runner;

    forge_place description;
    char *root;
    char *machine; /* The first line of what the runner calls it. */
    /* The one machine that it works on. NULL if a scheduler picks one for each command. */
    char *board;
    char *home;         /* NULL until asked for. */
    GPtrArray *annexes; /* Place: further folders that it mirrors. */
    gboolean mirrors;   /* It works on a copy of the tree. */
    gboolean synced;    /* It has the local tree as it is now. */
    gboolean used;      /* Since it last settled. */
    gboolean spoiled;   /* It has lost what commands left running, since it last settled. */
} Place;

typedef struct {
    char *path, *match;
    guint64 bytes, version;
    double age;
} PlaceFile;

/* Takes `runner`, on failure too. */
Place *place_open(Instance *runner, const char *repo, const char *root, size_t worker,
                  GError **error);
void place_free(Place *place);
gboolean place_is_local(const Place *place);
/* The machine on which the last command ran. */
char *place_last_machine(Place *place);
/* Has a place that mirrors the tree also mirror this folder. Returns the place of that folder. */
Place *place_annex(Place *place, const char *folder, GError **error);
/* What ~ means there. */
const char *place_home(Place *place, GError **error);

char *place_map(Place *place, const char *local);
/* The reverse. Text that is no path in a mirror stays as it is. */
char *place_unmap(Place *place, const char *path);
gboolean place_sync(Place *place, GError **error);
/* The PlaceFile items that a glob finds, sorted by path. */
GPtrArray *place_stat(Place *place, const char *pattern, GError **error);
/* Whether a listing has this file, untouched. */
gboolean place_listing_has(GPtrArray *listing, const PlaceFile *file);
gboolean place_remove(Place *place, const char *path, GError **error);
/* The path of a local copy. */
char *place_fetch(Place *place, const char *path, GError **error);
gboolean place_run(Place *place, const forge_command *command, forge_exit *result, GError **error);
/* The output of a short command of forge's own, whatever its exit status. It does not sync. */
GString *place_ask(Place *place, const char *const *argv, GError **error);
void place_settle(Place *place);
