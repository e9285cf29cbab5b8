/* Gives placeholders their values for one step, and its paths their place. */
#pragma once

#include "config/template.h"
#include "engine/engine.h"

typedef struct {
    Scope scope; /* First, so that the template's calls lead back here. */
    Engine *engine;
    const Task *task;
    const Step *step;
    Place *place;    /* NULL leaves paths local. */
    const char *key; /* The config key that is being expanded, for messages. */
    /* The rest may be NULL. */
    GHashTable *used;    /* Receives the name and value of each variable that is used. */
    GHashTable *pending; /* The names that a step will have captured by then. They stay {name}. */
    GHashTable
        *missing; /* Receives a message for each name with no value, which then stays {name}. */
    gboolean wildcards; /* Each variable that is not a path stands for any text: '*'. */
} Resolver;

void resolver_init(Resolver *resolver, Engine *engine, const Task *task, const Step *step,
                   Place *place);
/* `key` names the text in messages, below the step's own key path. */
char *resolve_text(Resolver *resolver, const char *key, const char *text, Expansion how,
                   GError **error);
/* What the ~ at the start of a path stands for. */
const char *resolve_home(const Resolver *resolver, const char *path, GError **error);
/* An absolute path or glob in the user's checkout; `base` is one too. */
char *resolve_in_checkout(Resolver *resolver, const char *key, const char *text, Expansion how,
                          const char *base, GError **error);
/* Where such a path, or glob, is for the step. */
char *resolve_place(Resolver *resolver, const char *path);
char *resolve_place_glob(Resolver *resolver, const char *pattern);
/* The folder that the task's working_dir is relative to, in the user's checkout. */
char *resolve_base(Resolver *resolver, GError **error);
