/* What in the user's repository would stand in the way of building other commits. */
#include "doctor.h"

#include "base/error.h"
#include "base/list.h"
#include "base/text.h"
#include "workspace/journal.h"
#include "workspace/submodules.h"

/* Whether git succeeds and prints something. */
static gboolean git_finds(Git git, const char *const *args) {
    g_autofree char *line = git_line(git, args, NULL);
    return line && *line;
}

static void check_clone(Doctor *doctor, Git git, const char *command) {
    if (git_is_shallow(git)) {
        doctor_find(doctor, HEALTH_WARNING,
                    "it is a shallow clone, so bisect cannot reach older commits");
        doctor_fix(doctor, "Run %s fetch --unshallow", command);
    }
    if (git_finds(git, ARGS("config", "--local", "--get-regexp",
                            "^(remote\\..*\\.promisor|extensions\\.partialclone)$"))) {
        doctor_find(doctor, HEALTH_WARNING,
                    "it is a partial clone, so checking out another commit needs the network");
        doctor_fix(doctor, "For work offline, clone it again without --filter");
    }
}

static gboolean find_empty(Git git, G_GNUC_UNUSED const char *commit, void *empty, GError **error) {
    g_autoptr(GPtrArray) paths = submodules_list(git, error);
    for (guint i = 0; paths && i < paths->len; i++) {
        g_autofree char *folder = g_build_filename(git.dir, paths->pdata[i], NULL);
        g_autofree char *marker = g_build_filename(folder, ".git", NULL);
        if (!file_exists(marker))
            g_ptr_array_add(empty, g_steal_pointer(&folder));
    }
    return paths != NULL;
}

static void check_submodules(Doctor *doctor, Git git, const char *command) {
    doctor->check = "submodules";
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) paths = submodules_list(git, NULL);
    g_autoptr(GPtrArray) empty = strings_new();
    if (paths && !paths->len)
        return;
    if (find_empty(git, NULL, empty, &error) && submodules_visit(git, find_empty, empty, &error) &&
        !empty->len) {
        doctor_find(doctor, HEALTH_OK, "all are checked out, and follow each commit offline");
        return;
    }
    g_autofree char *list = text_list(empty, 5);
    if (error)
        doctor_find_error(doctor, error);
    else
        doctor_find(doctor, HEALTH_WARNING, "not checked out, and forge fetches none: %s", list);
    doctor_fix(doctor, "Run %s submodule update --init --recursive", command);
}

static void check_lfs(Doctor *doctor, Git git, const char *command) {
    doctor->check = "lfs";
    if (!git_finds(git, ARGS("ls-files", "--", ":(attr:filter=lfs)")))
        return;
    if (git_finds(git, ARGS("lfs", "version")) &&
        git_finds(git, ARGS("config", "--get-regexp", "^filter\\.lfs\\.(process|smudge)$"))) {
        doctor_find(doctor, HEALTH_OK,
                    "git-lfs is set up; for work offline, run %s lfs fetch --all", command);
        return;
    }
    doctor_find(doctor, HEALTH_WARNING,
                "files are in Git LFS, which is not set up: builds would get their pointers");
    doctor_fix(doctor, "Install git-lfs, then run %s lfs install", command);
}

static void check_journal(Doctor *doctor, const Engine *engine) {
    doctor->check = "in-place";
    if (!journal_exists(engine->workspace->state_dir))
        return;
    doctor_find(doctor, HEALTH_WARNING,
                "an --in-place command has not restored the checkout; your changes may be stashed");
    doctor_fix(doctor,
               "If it still runs, wait. If not, the next forge build, test or task restores "
               "the checkout or prints the steps");
}

void check_checkout(Doctor *doctor, const Engine *engine) {
    doctor->check = "repository";
    const Workspace *workspace = engine->workspace;
    if (!workspace->is_git) {
        doctor_find(doctor, HEALTH_WARNING,
                    "%s is not in a git repository, so --commit, compare and bisect cannot work",
                    workspace->repo_path);
        doctor_fix(doctor, "Point repo_path at a clone, or run git init and commit");
        return;
    }
    Git git = workspace_git(workspace);
    git.stoppable = workspace->host;
    g_autofree char *top = text_shell_quote(workspace->top);
    g_autofree char *command = g_strconcat("git -C ", top, NULL);
    g_autoptr(GError) error = NULL;
    g_autofree char *commit = git_resolve(git, "HEAD", &error);
    if (commit) {
        doctor_find(doctor, HEALTH_OK, "%s is at %.12s", workspace->top, commit);
        check_clone(doctor, git, command);
        check_submodules(doctor, git, command);
        check_lfs(doctor, git, command);
    } else if (error_code(error) == ERROR_USAGE) {
        doctor_find(doctor, HEALTH_WARNING, "%s has no commit yet", workspace->top);
        doctor_fix(doctor, "Commit, so that results have a commit to belong to");
    } else {
        doctor_find_error(doctor, error);
        doctor_fix(doctor, "Make %s status work", command);
    }
    check_journal(doctor, engine);
}
