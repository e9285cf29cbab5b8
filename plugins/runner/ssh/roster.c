#include "roster.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

/* Each file is empty, and named by the format's version and the tag. Its user holds a lock on it.
 */
#define PREFIX "1."

struct Enlistment {
    char *path;
    int fd;
};

Enlistment *roster_add(const char *folder, guint tag, GError **error) {
    /* It gets its name once it is locked, or another process could take it for lost. */
    g_autofree char *draft = g_strdup_printf("%s/new.%u", folder, tag);
    g_autofree char *path = g_strdup_printf("%s/" PREFIX "%u", folder, tag);
    int fd = g_mkdir_with_parents(folder, 0700) == 0
                 ? open(draft, O_RDWR | O_CREAT | O_CLOEXEC, 0600)
                 : -1;
    if (fd >= 0 && flock(fd, LOCK_EX) == 0 && rename(draft, path) == 0)
        return g_memdup2(&(Enlistment){g_steal_pointer(&path), fd}, sizeof(Enlistment));
    remote_error(error, FORGE_UNAVAILABLE, "cannot write %s: %s", path, g_strerror(errno));
    if (fd >= 0)
        close(fd);
    return NULL;
}

void roster_drop(Enlistment *enlistment, gboolean clean) {
    if (clean)
        unlink(enlistment->path);
    close(enlistment->fd);
    g_free(enlistment->path);
    g_free(enlistment);
}

static gboolean is_lost(const char *path) {
    int fd = open(path, O_RDWR | O_CLOEXEC);
    gboolean lost = fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) == 0;
    if (fd >= 0)
        close(fd);
    return lost;
}

gboolean roster_sweep(const char *folder, Agent *agent, GError **error) {
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    for (const char *name; files && (name = g_dir_read_name(files));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        const char *tag = g_str_has_prefix(name, PREFIX) ? name + strlen(PREFIX) : "";
        if (!g_ascii_string_to_unsigned(tag, 10, 1, G_MAXINT32, NULL, NULL) || !is_lost(path))
            continue;
        g_autoptr(GString) request = request_new(WORDS("forge_end_lost", tag));
        if (!agent_ask(agent, request, NULL, error))
            return FALSE;
        unlink(path);
    }
    return TRUE;
}
