#include "host/table_source.h"

#include "base/error.h"
#include "base/limits.h"

#include <string.h>

enum { FIRST_WINDOW = 2 << 20 };

static gboolean is_line_break(char c) {
    return c == '\n' || c == '\r';
}

static gboolean explain_encoding(const Source *source, GError **error) {
    const char *bad = strstr(source->text->str, "\uFFFD");
    Cursor cursor = {source->text->str, bad, source->cursor.line};
    while (cursor.at + strcspn(cursor.at, "\r\n") < bad)
        cursor_skip_line(&cursor);
    return fail(error, ERROR_FAILED,
                "%s:%zu: the file's encoding is not %s, or it holds a NUL; set 'encoding' to the "
                "one it has, such as "
                "GBK, UTF-16 or CP1252",
                source->path, cursor.line, source->encoding ? source->encoding : "UTF-8");
}

/* Drops the text before the cursor and reads on, until the window has `least` bytes. */
static gboolean advance(Source *source, size_t least, GError **error) {
    GString *text = source->text;
    g_string_erase(text, 0, source->cursor.at - text->str);
    do {
        if (!decoder_read(source->decoder, text, error))
            return FALSE;
    } while (text->len < least && !decoder_at_end(source->decoder));
    if (decoder_replaced(source->decoder))
        return explain_encoding(source, error);
    gboolean at_end = decoder_at_end(source->decoder);
    source->unterminated = at_end && text->len && !is_line_break(text->str[text->len - 1]);
    if (source->unterminated)
        g_string_append_c(text, '\n');
    /* A CR at the very end may be the first half of a CRLF. */
    size_t whole = text->len - (!at_end && text->len && text->str[text->len - 1] == '\r');
    while (whole && !is_line_break(text->str[whole - 1]))
        whole--;
    source->cursor = (Cursor){text->str, text->str + whole, source->cursor.line};
    return TRUE;
}

Source *source_open(const char *path, const char *encoding, GError **error) {
    Source *source = g_new(Source, 1);
    *source = (Source){.path = path,
                       .encoding = encoding,
                       .decoder = decoder_open(path, encoding, error),
                       .text = g_string_new(NULL)};
    source->cursor = (Cursor){.at = source->text->str, .line = 1};
    if (!source->decoder || !advance(source, FIRST_WINDOW, error))
        g_clear_pointer(&source, source_free);
    return source;
}

void source_free(Source *source) {
    g_clear_pointer(&source->decoder, decoder_free);
    g_string_free(source->text, TRUE);
    g_free(source);
}

gboolean source_next(Source *source, Record *record, GError **error) {
    for (;;) {
        RecordStatus status = table_record_read(record, &source->cursor);
        gboolean at_end = decoder_at_end(source->decoder);
        if (status == RECORD_READ || (status == RECORD_NONE && at_end))
            return status == RECORD_READ;
        gboolean too_long =
            source->text->str + source->text->len - source->cursor.at > LIMIT_ROW_BYTES;
        if (status == RECORD_NONE && too_long)
            return fail(error, ERROR_FAILED, "%s:%zu: the line is longer than the limit of %d MB",
                        source->path, record->line, LIMIT_ROW_BYTES >> 20);
        if (status == RECORD_MISQUOTED || at_end || too_long)
            return fail(error, ERROR_FAILED,
                        "%s:%zu: a quote is not closed; close it, and write a quote inside a cell "
                        "as \"\"",
                        source->path, record->line);
        if (!advance(source, 0, error))
            return FALSE;
    }
}

gboolean source_may_be_cut(const Source *source) {
    return source->unterminated && source->cursor.at == source->cursor.end;
}
