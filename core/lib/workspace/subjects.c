#include "workspace/subjects.h"

#include "base/list.h"

enum { IDS_IN_A_COMMAND = 2000 };
enum { ID, TIME, SUBJECT, FIELD_COUNT };

gboolean subjects_read(Git git, GPtrArray *ids, SubjectFn each, void *user, GError **error) {
    for (guint start = 0; start < ids->len; start += IDS_IN_A_COMMAND) {
        /* Otherwise git looks in six folders for a ref by the name of each id. */
        g_autoptr(GPtrArray) args = strings_borrow(
            ARGS("-c", "core.warnAmbiguousRefs=false", "log", "-z", "--no-walk", "--ignore-missing",
                 "--no-show-signature", "--encoding=UTF-8", "--format=%H%x00%ct%x00%s"));
        for (guint i = start; i < MIN(ids->len, start + IDS_IN_A_COMMAND); i++)
            g_ptr_array_add(args, ids->pdata[i]);
        g_ptr_array_add(args, "--");
        g_autoptr(GPtrArray) fields = git_fields(git, strings_view(args), error);
        if (!fields)
            return FALSE;
        for (guint i = 0; i + FIELD_COUNT <= fields->len; i += FIELD_COUNT) {
            char **field = (char **)fields->pdata + i;
            g_autofree char *subject = g_utf8_make_valid(field[SUBJECT], -1);
            each(user, field[ID], subject, g_ascii_strtoll(field[TIME], NULL, 10));
        }
    }
    return TRUE;
}
