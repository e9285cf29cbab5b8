#include "store/rows.h"

#include <string.h>

forge_record *row_copy(const forge_record *row) {
    forge_record fields = *row;
    const char **texts[] = {&fields.id,   &fields.repo,   &fields.kind,
                            &fields.type, &fields.commit, &fields.document};
    size_t bytes = sizeof fields;
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        bytes += strlen(*texts[i]) + 1;
    forge_record *copy = g_malloc(bytes);
    char *end = (char *)(copy + 1);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        const char *text = *texts[i];
        *texts[i] = end;
        end = stpcpy(end, text) + 1;
    }
    *copy = fields;
    copy->size = sizeof fields;
    return copy;
}

gboolean row_matches(const forge_record *row, const forge_query *query) {
    return g_str_equal(query->repo, row->repo) &&
           (!query->kind || g_str_equal(query->kind, row->kind)) &&
           (!query->type || g_str_equal(query->type, row->type)) &&
           (!query->commit || (*row->commit && g_str_has_prefix(query->commit, row->commit)));
}
