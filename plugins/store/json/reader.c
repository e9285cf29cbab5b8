#include "reader.h"

#include "names.h"

Reader reader_new(forge_context *ctx, char *folder) {
    return (Reader){.ctx = ctx, .folder = folder, .zone = g_time_zone_new_local()};
}

static void forget_record(Reader *reader) {
    g_clear_pointer(&reader->document, g_free);
    g_clear_pointer(&reader->id, g_free);
    g_clear_pointer(&reader->root, FORGE_SERVICE(reader->ctx, json)->release);
}

void reader_clear(Reader *reader) {
    forget_record(reader);
    g_free(reader->folder);
    g_time_zone_unref(reader->zone);
}

gboolean reader_glance(Reader *reader, const char *file, forge_record *record) {
    size_t length = MIN(strlen(file), NAME_MAX);
    memcpy(reader->name, file, length);
    reader->name[length] = '\0';
    return name_read(reader->name, record);
}

static gboolean describe_imported(Reader *reader, const char *file, forge_record *record) {
    const forge_json_service *json = FORGE_SERVICE(reader->ctx, json);
    const char *kind = json->text(json->member(reader->root, "kind"));
    const char *timestamp = json->text(json->member(reader->root, "timestamp"));
    g_autoptr(GDateTime) time =
        timestamp ? g_date_time_new_from_iso8601(timestamp, reader->zone) : NULL;
    if (!time)
        return FALSE;
    record->id = reader->id = g_compute_checksum_for_string(G_CHECKSUM_MD5, file, -1);
    record->kind = kind ? kind : "test";
    record->type = json->text(json->member(reader->root, "type"));
    record->commit = json->text(json->member(reader->root, "commit"));
    record->time = g_date_time_to_unix(time) * G_USEC_PER_SEC + g_date_time_get_microsecond(time);
    return record->type && record->commit;
}

/* Whether a file of the user's naming holds a record that also has a file of forge's. */
static gboolean is_copy(const Reader *reader, forge_record record) {
    const forge_json_service *json = FORGE_SERVICE(reader->ctx, json);
    if (!(record.id = json->text(json->member(reader->root, "id"))))
        return FALSE;
    g_autofree char *name = name_write(&record);
    g_autofree char *path = g_build_filename(reader->folder, name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

gboolean reader_read(Reader *reader, const char *file, forge_record *record) {
    forge_context *ctx = reader->ctx;
    const forge_json_service *json = FORGE_SERVICE(ctx, json);
    g_autofree char *path = g_build_filename(reader->folder, file, NULL);
    g_autoptr(GError) error = NULL;
    gsize length = 0;
    forget_record(reader);
    if (g_file_get_contents(path, &reader->document, &length, &error) &&
        strlen(reader->document) == length)
        reader->root = json->parse(reader->document);
    record->document = reader->document;
    const char *fault = NULL;
    if (json->type(reader->root) != FORGE_JSON_OBJECT)
        fault = error ? error->message : "it is damaged: not a JSON object in UTF-8";
    else if (!reader_glance(reader, file, record) && !describe_imported(reader, file, record))
        fault = "it lacks a commit, type or timestamp";
    else if (reader->id && is_copy(reader, *record))
        fault = "it is a copy of another record there";
    if (fault)
        ctx->note(ctx, "%s is passed over: %s", path, fault);
    return !fault;
}
