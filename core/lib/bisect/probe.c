#include "bisect/probe.h"

#include "base/error.h"
#include "base/list.h"
#include "base/mask.h"
#include "base/text.h"
#include "bisect/boards.h"
#include "engine/checkout.h"
#include "engine/job.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* The journal has one JSON object on each line. Its name carries the format's version. */
#define JOURNAL_SUFFIX ".1.jsonl"

/* After this long the machine may no longer be the one that was measured. */
enum { JOURNAL_SECONDS = 7 * 24 * 3600 };

static const char *const status_names[] = {"passed", "failed", "failed_aside", "timed_out",
                                           "untestable"};

static void probe_free(Probe *probe) {
    g_free(probe->commit);
    g_clear_pointer(&probe->measurement, measurement_free);
    g_clear_pointer(&probe->unscaled, measurement_free);
    g_free(probe->failure);
    g_free(probe->log);
    g_free(probe->device);
    g_free(probe->ran_on);
    g_free(probe);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Probe, probe_free)

cJSON *probe_to_json(const Probe *probe) {
    cJSON *entry = cJSON_CreateObject();
    json_set_text(entry, "commit", probe->commit);
    json_set_text(entry, "status", status_names[probe->status]);
    measurement_to_json(probe->unscaled ? probe->unscaled : probe->measurement, entry);
    cJSON_DeleteItemFromObjectCaseSensitive(entry, "samples");
    measurement_directions_to_json(probe->measurement, entry);
    cJSON_AddBoolToObject(entry, "judged", probe->judged);
    json_set_text(entry, "failure", probe->failure);
    json_set_text(entry, "log", probe->log);
    json_set_text(entry, "device", probe->device);
    if (probe->ran_on)
        json_set_text(entry, "ran_on", probe->ran_on);
    cJSON_AddNumberToObject(entry, "visit", probe->visit);
    cJSON_AddNumberToObject(entry, "builds", probe->builds);
    cJSON_AddNumberToObject(entry, "runs", probe->runs);
    cJSON_AddNumberToObject(entry, "build_seconds", probe->build_seconds);
    cJSON_AddNumberToObject(entry, "test_seconds", probe->test_seconds);
    return entry;
}

static Probe *probe_from_json(const cJSON *entry) {
    g_autoptr(Probe) probe = g_new(Probe, 1);
    *probe = (Probe){.commit = g_strdup(json_text(entry, "commit", NULL)),
                     .measurement = measurement_from_json(entry),
                     .judged = json_is_true(entry, "judged"),
                     .failure = g_strdup(json_text(entry, "failure", NULL)),
                     .log = g_strdup(json_text(entry, "log", "")),
                     .device = g_strdup(json_text(entry, "device", NULL)),
                     .ran_on = g_strdup(json_text(entry, "ran_on", NULL)),
                     .visit = (guint)json_number(entry, "visit", 0),
                     .builds = (guint)json_number(entry, "builds", 0),
                     .runs = (guint)json_number(entry, "runs", 0),
                     .build_seconds = json_number(entry, "build_seconds", 0),
                     .test_seconds = json_number(entry, "test_seconds", 0)};
    while (probe->status < PROBE_UNTESTABLE &&
           !g_str_equal(status_names[probe->status], json_text(entry, "status", "")))
        probe->status++;
    if (!probe->commit || !probe->measurement)
        return NULL;
    return g_steal_pointer(&probe);
}

static void keep(Prober *prober, Probe *probe) {
    g_ptr_array_add(prober->probes, probe);
    boards_level(prober, probe);
    prober->builds += probe->builds;
    prober->runs += probe->runs;
}

static guint card_of(const Prober *prober, const Probe *probe) {
    guint index = 0;
    return probe->device && g_ptr_array_find_with_equal_func(prober->engine->config->devices.ids,
                                                             probe->device, g_str_equal, &index)
               ? index
               : 0;
}

/* Returns the length of the lines that are whole; a crash may have cut the last one short. */
static size_t read_journal(Prober *prober) {
    struct stat status;
    g_autofree char *text = NULL;
    if (fstat(prober->journal, &status) != 0 || status.st_mtime < time(NULL) - JOURNAL_SECONDS ||
        !g_file_get_contents(prober->journal_path, &text, NULL, NULL))
        return 0;
    char *line = text;
    for (char *end; (end = strchr(line, '\n')); line = end + 1) {
        *end = '\0';
        g_autoptr(cJSON) entry = json_parse(line, "", NULL);
        Probe *probe = probe_from_json(entry);
        if (!probe)
            break;
        keep(prober, probe);
        prober->visits = MAX(prober->visits, probe->visit);
    }
    prober->resumed = prober->probes->len;
    /* The first seat goes back to its card. */
    const GPtrArray *ids = prober->engine->config->devices.ids;
    if (prober->resumed && ids->len)
        prober->engine->device = ids->pdata[card_of(prober, prober->probes->pdata[0])];
    return (size_t)(line - text);
}

Prober *prober_open(Engine *engine, const Task *build, const Job *test, const char *key,
                    gboolean restart, GError **error) {
    g_autoptr(Prober) prober = g_new(Prober, 1);
    *prober = (Prober){.engine = engine,
                       .build = build,
                       .test = *test,
                       .busy = g_ptr_array_new(),
                       .anchored = g_ptr_array_new(),
                       .scales = g_hash_table_new_full(g_str_hash, g_str_equal, NULL,
                                                       (GDestroyNotify)measurement_free),
                       .seats = g_array_new(FALSE, FALSE, sizeof(Seat)),
                       .probes = g_ptr_array_new_with_free_func((GDestroyNotify)probe_free),
                       .journal_path = g_strdup_printf("%s/searches/%s" JOURNAL_SUFFIX,
                                                       engine->workspace->state_dir, key)};
    g_mutex_init(&prober->keeping);
    g_mutex_init(&prober->moving);
    g_cond_init(&prober->freed);
    g_array_append_vals(prober->seats, &(Seat){.engine = engine}, 1);
    engine->keeps_device = TRUE;
    if ((prober->journal = file_create(prober->journal_path, O_WRONLY | O_APPEND, error)) < 0)
        return NULL;
    if (ftruncate(prober->journal, restart ? 0 : (off_t)read_journal(prober)) == 0)
        return g_steal_pointer(&prober);
    error_set_errno(error, "cannot write %s", prober->journal_path);
    return NULL;
}

void prober_free(Prober *prober) {
    fd_clear(&prober->journal);
    g_ptr_array_unref(prober->probes);
    g_free(prober->journal_path);
    for (guint i = 0; i < prober->seats->len; i++) {
        g_free(prober_seat(prober, i)->at);
        if (i)
            engine_free(prober_seat(prober, i)->engine);
    }
    g_array_unref(prober->seats);
    g_mutex_clear(&prober->keeping);
    g_mutex_clear(&prober->moving);
    g_cond_clear(&prober->freed);
    g_ptr_array_unref(prober->busy);
    g_ptr_array_unref(prober->anchored);
    g_hash_table_unref(prober->scales);
    g_free(prober);
}

gboolean prober_widen(Prober *prober, guint count, GError **error) {
    const Workspace *first = prober->engine->workspace;
    for (guint i = prober->seats->len; i < count; i++) {
        Engine *engine = engine_new_worker(prober->engine, i, workspace_new_sibling(first));
        g_array_append_vals(prober->seats, &(Seat){.engine = engine}, 1);
        engine->keeps_device = TRUE;
        workspace_aim(engine->workspace, first->sources->commit, i);
    }
    for (guint i = 0; count > 1 && i < count; i++) {
        Engine *engine = prober_seat(prober, i)->engine;
        if (!processes_prepare(engine->workspace->processes, error) ||
            !engine_prepare(engine, prober->build, error) ||
            !engine_prepare(engine, prober->test.task, error))
            return FALSE;
    }
    return TRUE;
}

size_t prober_device(const Prober *prober, const Probe *probe) {
    /* A machine's number is that of its first probe. Its runs before it was scaled stand apart. */
    size_t machine = 0;
    while (probe->ran_on && machine < prober->probes->len &&
           g_strcmp0(((const Probe *)prober->probes->pdata[machine])->ran_on, probe->ran_on) != 0)
        machine++;
    machine = 2 * machine + (probe->unscaled ? 1 : 0);
    return machine * MAX(prober->engine->config->devices.ids->len, 1) + card_of(prober, probe);
}

void prober_forget(Prober *prober) {
    unlink(prober->journal_path);
    fd_clear(&prober->journal);
}

static gboolean run_task(Prober *prober, Engine *engine, const Job *job, Probe *probe,
                         GError **error) {
    g_autoptr(Report) report = job_run(engine, job, error);
    if (!report)
        return FALSE;
    gboolean is_test = job->task->role != TASK_BUILD || !prober->test.task;
    probe->status = !report->failure                 ? PROBE_PASSED
                    : report->unprepared || !is_test ? PROBE_UNTESTABLE
                    : report->aside                  ? PROBE_FAILED_ASIDE
                    : report->timed_out              ? PROBE_TIMED_OUT
                                                     : PROBE_FAILED;
    g_autofree char *failure = report->failure ? report_explain(report) : NULL;
    text_replace(&probe->failure, failure ? mask_text(failure) : NULL);
    text_replace(&probe->log, g_strdup(report->log));
    if (job->task->role == TASK_BUILD)
        return TRUE;
    probe->device = g_strdup(engine->device);
    if (report->machines->len)
        probe->ran_on = g_strjoinv("+", (char **)strings_view(report->machines));
    probe->runs = report->runs;
    probe->test_seconds = report->seconds;
    const cJSON *check = NULL;
    cJSON_ArrayForEach (check, report->measurement->checks)
        probe->judged |= g_str_equal(check->valuestring, "pass");
    measurement_collapse(report->measurement);
    return report->failure ||
           measurement_add_run(probe->measurement, report->measurement, AGGREGATE_LAST, error);
}

static gboolean move(Prober *prober, Engine *engine, const char *commit, GError **error) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&prober->moving);
    return checkout_move(engine, commit, (guint)engine->worker, error);
}

static gboolean arrive(Prober *prober, Seat *seat, Probe *probe, GError **error) {
    double start = host_clock();
    if (!move(prober, seat->engine, probe->commit, error))
        return FALSE;
    if (prober->build) {
        Job job = job_for(prober->build);
        probe->builds = 1;
        if (!run_task(prober, seat->engine, &job, probe, error))
            return FALSE;
    }
    probe->build_seconds = host_clock() - start;
    if (probe->status == PROBE_PASSED && prober->test.task)
        seat->at = g_strdup(probe->commit);
    return TRUE;
}

static void occupy(Prober *prober, char *machine) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&prober->keeping);
    while (strings_contain(prober->busy, machine))
        g_cond_wait(&prober->freed, &prober->keeping);
    g_ptr_array_add(prober->busy, machine);
}

static void vacate(Prober *prober, char *machine) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&prober->keeping);
    g_ptr_array_remove(prober->busy, machine);
    g_cond_broadcast(&prober->freed);
}

static gboolean test(Prober *prober, Engine *engine, Probe *probe, GError **error) {
    const Place *place = engine_main_place(engine, prober->test.task, error);
    if (!place)
        return FALSE;
    /* Leases keep tests apart, and so does a scheduler. */
    char *machine = engine->config->devices.ids->len ? NULL : place->board;
    if (machine)
        occupy(prober, machine);
    gboolean ran = run_task(prober, engine, &prober->test, probe, error);
    if (machine)
        vacate(prober, machine);
    return ran;
}

void prober_head_for(Prober *prober, Seat *seat, const char *commit) {
    if (g_strcmp0(seat->at, commit) == 0)
        return;
    text_replace(&seat->at, NULL);
    seat->visit = ++prober->visits;
}

const Probe *prober_run(Prober *prober, Seat *seat, const char *commit, GError **error) {
    g_autoptr(Probe) probe = g_new(Probe, 1);
    *probe =
        (Probe){.commit = g_strdup(commit), .measurement = measurement_new(), .visit = seat->visit};
    gboolean arrives = !seat->at;
    if ((arrives && !arrive(prober, seat, probe, error)) ||
        (seat->at && !test(prober, seat->engine, probe, error)))
        return NULL;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&prober->keeping);
    /* A scheduler may give the next run of one build another node. */
    seat->stays = seat->last && g_strcmp0(seat->last->ran_on, probe->ran_on) == 0;
    if (seat->last && !seat->stays && seat->last->visit == seat->visit)
        probe->visit = seat->visit = ++prober->visits;
    g_autoptr(cJSON) entry = probe_to_json(probe);
    g_autofree char *text = json_print(entry, FALSE);
    g_autofree char *line = g_strconcat(text, "\n", NULL);
    if (!fd_write(prober->journal, line, strlen(line)) || fdatasync(prober->journal) != 0) {
        error_set_errno(error, "cannot write %s", prober->journal_path);
        return NULL;
    }
    keep(prober, probe);
    seat->last = probe->runs ? probe : seat->last;
    probe->worker = (guint)seat->engine->worker + 1;
    seat->vetted &= probe->status != PROBE_PASSED;
    seat->failed_visits =
        probe->status == PROBE_PASSED ? 0 : MAX(seat->failed_visits + (arrives ? 1 : 0), 1);
    return g_steal_pointer(&probe);
}

double prober_build_seconds(const Prober *prober) {
    /* The first build is a full one, so it counts only while it is the only one. */
    double first = 0, later = 0;
    guint count = 0;
    EACH (Probe, probe, prober->probes) {
        if (probe->visit == 1) {
            first += probe->build_seconds;
        } else if (probe->build_seconds > 0) {
            later += probe->build_seconds;
            count++;
        }
    }
    return count ? later / count : first;
}

double prober_test_seconds(const Prober *prober) {
    double sum = 0;
    guint count = 0;
    EACH (Probe, probe, prober->probes)
        if (probe->runs && probe->status != PROBE_TIMED_OUT) {
            sum += probe->test_seconds;
            count++;
        }
    return count ? sum / count : 0;
}
