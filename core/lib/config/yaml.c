#include "config/yaml.h"

#include "base/error.h"
#include "base/text.h"
#include "config/volume.h"

#include <math.h>
#include <string.h>
#include <yaml.h>

typedef struct {
    yaml_parser_t parser;
    yaml_event_t event;
    const char *text, *name;
    GHashTable *lines;
    GHashTable *anchors; /* Name to a copy of the finished node, so no alias can form a cycle. */
    Volume volume;       /* Copies included. */
    GError **error;
} Reader;

G_GNUC_PRINTF(2, 3) static gboolean refuse(Reader *reader, const char *format, ...) {
    FORMAT_ARGUMENTS(what, format);
    return fail(reader->error, ERROR_USAGE, "%s:%zu: %s", reader->name,
                reader->event.start_mark.line + 1, what);
}

/* libyaml does not name what it stumbles on, and notices a key without its colon a line late. */
static const char *find_hint(const char *text, size_t line) {
    const char *start = text, *before = text;
    for (; line && strchr(start, '\n'); line--) {
        before = start;
        start = strchr(start, '\n') + 1;
    }
    g_autofree char *both = g_strndup(before, (size_t)(start - before) + strcspn(start, "\n"));
    if (start[strspn(start, " ")] == '\t')
        return "; indent with spaces, not tabs";
    if (g_str_has_prefix(start, "```"))
        return "; remove the ``` lines";
    if (strstr(both, "\u00A0") || strstr(both, "\u3000") || strstr(both, "\uFF1A"))
        return "; a space or a colon here or on the line above is not the ASCII one";
    return "";
}

static gboolean advance(Reader *reader) {
    yaml_event_delete(&reader->event);
    if (yaml_parser_parse(&reader->parser, &reader->event))
        return TRUE;
    const yaml_parser_t *parser = &reader->parser;
    size_t line = parser->problem_mark.line;
    /* A forbidden character comes with an offset only. */
    for (size_t i = 0; parser->error == YAML_READER_ERROR && i < parser->problem_offset; i++)
        line += reader->text[i] == '\n';
    return fail(reader->error, ERROR_USAGE, "%s:%zu: not valid YAML: %s%s%s%s", reader->name,
                line + 1, parser->problem ? parser->problem : "unreadable",
                parser->context ? " " : "", parser->context ? parser->context : "",
                find_hint(reader->text, line));
}

static gboolean charge(Reader *reader, const cJSON *node, guint depth) {
    if (!volume_add(&reader->volume, node))
        return refuse(reader, "with its aliases expanded, the document passes " VOLUME_RULE,
                      VOLUME_LIMITS);
    if (depth + (cJSON_IsArray(node) || cJSON_IsObject(node)) > LIMIT_DOCUMENT_DEPTH)
        return refuse(reader, "nested deeper than the limit of %d", LIMIT_DOCUMENT_DEPTH);
    for (const cJSON *child = node->child; child; child = child->next)
        if (!charge(reader, child, depth + 1))
            return FALSE;
    return TRUE;
}

static cJSON *copy(Reader *reader, const cJSON *node, guint depth) {
    return charge(reader, node, depth) ? cJSON_Duplicate(node, TRUE) : NULL;
}

static cJSON *make_scalar(const yaml_event_t *event) {
    const char *text = (const char *)event->data.scalar.value;
    if (!event->data.scalar.plain_implicit)
        return cJSON_CreateString(text);
    if (!*text || g_str_equal(text, "~") || g_ascii_strcasecmp(text, "null") == 0)
        return cJSON_CreateNull();
    cJSON *node = cJSON_CreateString(text);
    double number = 0;
    g_autofree char *again =
        text_to_number(text, &number) && isfinite(number) ? text_from_number(number) : NULL;
    if (g_strcmp0(again, text) == 0) {
        node->type = cJSON_Number;
        node->valuedouble = number;
    } else if (g_str_equal(text, "true") || g_str_equal(text, "false")) {
        node->type = *text == 't' ? cJSON_True : cJSON_False;
    }
    return node;
}

static cJSON *read_node(Reader *reader, guint depth);

/* Adds the members of `source`, or of each mapping in it, whose keys are not in `keys`. */
static gboolean merge(Reader *reader, cJSON *object, cJSON *source, GHashTable *keys) {
    if (!cJSON_IsObject(source) && !cJSON_IsArray(source))
        return refuse(reader, "<< needs a mapping or a list of them");
    for (cJSON *member = source->child, *next = NULL; member; member = next) {
        next = member->next;
        if (cJSON_IsArray(source)) {
            if (!merge(reader, object, member, keys))
                return FALSE;
        } else if (!g_hash_table_contains(keys, member->string)) {
            g_hash_table_add(keys, member->string);
            cJSON_AddItemToArray(object, cJSON_DetachItemViaPointer(source, member));
        }
    }
    return TRUE;
}

static gboolean read_mapping(Reader *reader, cJSON *object, guint depth) {
    g_autoptr(cJSON) merged = cJSON_CreateArray();
    g_autoptr(GHashTable) keys = g_hash_table_new(g_str_hash, g_str_equal);
    while (advance(reader)) {
        if (reader->event.type == YAML_MAPPING_END_EVENT)
            return merge(reader, object, merged, keys);
        if (reader->event.type != YAML_SCALAR_EVENT)
            return refuse(reader, "a key must be plain text");
        g_autofree char *key = g_strdup((const char *)reader->event.data.scalar.value);
        size_t line = reader->event.start_mark.line + 1;
        cJSON *value = advance(reader) ? read_node(reader, depth + 1) : NULL;
        if (!value)
            return FALSE;
        g_hash_table_insert(reader->lines, value, GSIZE_TO_POINTER(line));
        if (g_str_equal(key, "<<")) {
            cJSON_AddItemToArray(merged, value);
        } else {
            cJSON_AddItemToObject(object, key, value);
            g_hash_table_add(keys, value->string);
        }
        /* In flow style {op_name} is a mapping, which is never what a config means. */
        if (cJSON_IsObject(value) && value->child && !value->child->next &&
            cJSON_IsNull(value->child) && reader->event.start_mark.line + 1 == line)
            return refuse(
                reader, "put quotes around a value that starts with a placeholder, in %.100s", key);
    }
    return FALSE;
}

static gboolean read_sequence(Reader *reader, cJSON *array, guint depth) {
    while (advance(reader)) {
        if (reader->event.type == YAML_SEQUENCE_END_EVENT)
            return TRUE;
        cJSON *item = read_node(reader, depth + 1);
        if (!item)
            return FALSE;
        cJSON_AddItemToArray(array, item);
    }
    return FALSE;
}

static cJSON *read_alias(Reader *reader, guint depth) {
    const char *name = (const char *)reader->event.data.alias.anchor;
    const cJSON *anchored = g_hash_table_lookup(reader->anchors, name);
    if (!anchored)
        refuse(reader, "no finished value has the anchor &%.100s", name);
    return anchored ? copy(reader, anchored, depth) : NULL;
}

static cJSON *read_node(Reader *reader, guint depth) {
    const yaml_event_t *event = &reader->event;
    yaml_event_type_t type = event->type;
    if (type == YAML_ALIAS_EVENT)
        return read_alias(reader, depth);
    g_autofree char *anchor = g_strdup(
        (const char *)(type == YAML_SCALAR_EVENT          ? event->data.scalar.anchor
                       : type == YAML_MAPPING_START_EVENT ? event->data.mapping_start.anchor
                                                          : event->data.sequence_start.anchor));
    g_autoptr(cJSON) node = type == YAML_SCALAR_EVENT          ? make_scalar(event)
                            : type == YAML_MAPPING_START_EVENT ? cJSON_CreateObject()
                                                               : cJSON_CreateArray();
    g_hash_table_insert(reader->lines, node, GSIZE_TO_POINTER(event->start_mark.line + 1));
    if (!charge(reader, node, depth) ||
        (cJSON_IsObject(node) && !read_mapping(reader, node, depth)) ||
        (cJSON_IsArray(node) && !read_sequence(reader, node, depth)))
        return NULL;
    if (anchor) {
        cJSON *kept = copy(reader, node, depth);
        if (!kept)
            return NULL;
        g_hash_table_replace(reader->anchors, g_steal_pointer(&anchor), kept);
    }
    return g_steal_pointer(&node);
}

/* Moves past the marks of stream and document, to a node or to the end of the stream. */
static gboolean advance_to_node(Reader *reader) {
    while (advance(reader)) {
        yaml_event_type_t type = reader->event.type;
        if (type != YAML_STREAM_START_EVENT && type != YAML_DOCUMENT_START_EVENT &&
            type != YAML_DOCUMENT_END_EVENT)
            return TRUE;
    }
    return FALSE;
}

static cJSON *read_document(Reader *reader) {
    if (!advance_to_node(reader))
        return NULL;
    if (reader->event.type == YAML_STREAM_END_EVENT)
        return cJSON_CreateNull();
    g_autoptr(cJSON) root = read_node(reader, 0);
    if (!root || !advance_to_node(reader))
        return NULL;
    if (reader->event.type == YAML_STREAM_END_EVENT)
        return g_steal_pointer(&root);
    refuse(reader, "the file must hold one YAML document");
    return NULL;
}

cJSON *yaml_parse(const char *text, const char *name, GHashTable *lines, GError **error) {
    g_autoptr(GHashTable) anchors =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)cJSON_Delete);
    Reader reader = {
        .text = text, .name = name, .lines = lines, .anchors = anchors, .error = error};
    yaml_parser_initialize(&reader.parser);
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)text, strlen(text));
    cJSON *root = read_document(&reader);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    return root;
}
