/* Builds and tests commits for a search, and keeps what it saw in a journal to resume from. */
#pragma once

#include "engine/engine.h"

typedef enum {
    PROBE_PASSED,
    PROBE_FAILED,
    PROBE_FAILED_ASIDE, /* In a case's setup or teardown. */

    PROBE_TIMED_OUT,
    PROBE_UNTESTABLE /* It did not build, or its source_env failed. */
} ProbeStatus;

typedef struct {
    char *commit;
    ProbeStatus status;
    Measurement *measurement;
    Measurement *unscaled; /* As measured, once `measurement` is on the first machine's scale. */
    gboolean judged;       /* Its extractor gave verdicts. */
    char *failure;         /* NULL if it passed. */
    char *log;
    char *device; /* NULL without `devices`. */
    char *ran_on; /* The other machines that its test ran on, or NULL. */
    guint worker; /* Its seat, from 1. Zero if it is from the journal. */
    guint visit, builds, runs;
    double build_seconds, test_seconds;
} Probe;

/* A worktree in which probes are made, one after another. */
typedef struct {
    Engine *engine;
    char *at; /* The commit that is ready to test there, or NULL. */
    guint visit;
    const Probe *last;   /* Its last test, or NULL. */
    gboolean stays;      /* That ran on the same machines as the one before. */
    guint failed_visits; /* Since its last pass. */
    gboolean vetted;     /* Likewise. */
} Seat;

typedef struct {
    Engine *engine;
    const Task *build; /* NULL if nothing is built. */
    Job test;          /* With a NULL task, the build is the test. */
    GArray *seats;     /* The first has `engine`. */
    GPtrArray *probes; /* Probe, the oldest first. */
    guint resumed;     /* How many of them are from the journal. */
    guint visits, builds, runs;
    GHashTable *scales;  /* A machine to the Measurement of its factors. */
    GPtrArray *anchored; /* The machines that have tested a commit just to find those. */
    char *journal_path;
    Fd journal;
    /* Seats work at once, but take turns to change the above, to move a worktree, and to test on
     * one machine if no lease keeps their tests apart. */
    GMutex keeping, moving;
    GPtrArray *busy; /* The machines on which a test runs. */
    GCond freed;
} Prober;

/* `key` identifies the search. Unless `restart`, reads the probes that it has made before. */
Prober *prober_open(Engine *engine, const Task *build, const Job *test, const char *key,
                    gboolean restart, GError **error);
void prober_free(Prober *prober);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Prober, prober_free)

/* Makes sure that there are `count` seats, each with a private worktree. */
gboolean prober_widen(Prober *prober, guint count, GError **error);
static inline Seat *prober_seat(const Prober *prober, guint index) {
    return &g_array_index(prober->seats, Seat, index);
}
/* Starts a new visit, unless the commit is ready there. Call it before prober_run(), and from one
 * thread. */
void prober_head_for(Prober *prober, Seat *seat, const char *commit);
/* One test of the commit, after a build unless it is ready. */
const Probe *prober_run(Prober *prober, Seat *seat, const char *commit, GError **error);
/* A number that probes share if they ran on one card of one machine. */
size_t prober_device(const Prober *prober, const Probe *probe);
/* The search is over, and will not be resumed. */
void prober_forget(Prober *prober);

/* The mean seconds that a switch of commit takes, and a test. */
double prober_build_seconds(const Prober *prober);
double prober_test_seconds(const Prober *prober);

cJSON *probe_to_json(const Probe *probe);
