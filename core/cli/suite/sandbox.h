/* The folders of one attempt, here and on each machine that mirrors the work tree. */
#pragma once

#include "cases.h"
#include "engine/engine.h"

typedef struct {
    char *path, *tmp;
    char *shelf;        /* The worker's folder, which holds both. */
    GPtrArray *mirrors; /* The Place of that folder on each such machine. */
} Sandbox;

/* Makes a new one below `sandboxes`, with the fixtures in it, wherever the case has a step. */
gboolean sandbox_open(Sandbox *sandbox, Engine *engine, const char *sandboxes,
                      const Definition *definition, GPtrArray *fixtures, GError **error);
/* Removes the remote copies. Those that it is not called for go with the next. */
void sandbox_clear_mirrors(const Sandbox *sandbox);
void sandbox_clear(Sandbox *sandbox);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sandbox, sandbox_clear)
