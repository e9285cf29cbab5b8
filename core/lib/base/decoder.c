#include "base/decoder.h"

#include "base/error.h"
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BOM "\xEF\xBB\xBF"
#define REPLACEMENT "\xEF\xBF\xBD"

enum { PIECE_BYTES = 128 * 1024, LONGEST_CHARACTER = 4, ASCII_BLOCK = 64 };

struct Decoder {
    char *path;
    Fd fd;
    GIConv converter; /* NULL for UTF-8. */
    gboolean started, at_end, replaced;
    size_t held; /* Bytes of an unfinished character at the start of `raw`. */
    char *raw;
};

static GIConv open_converter(const char *encoding) {
    GIConv converter = g_iconv_open("UTF-8", encoding);
    return (gintptr)converter == -1 ? NULL : converter;
}

gboolean decoder_knows(const char *encoding) {
    GIConv converter = open_converter(encoding);
    return converter && g_iconv_close(converter) == 0;
}

Decoder *decoder_open(const char *path, const char *encoding, GError **error) {
    g_autoptr(Decoder) decoder = g_new0(Decoder, 1);
    decoder->path = g_strdup(path);
    decoder->raw = g_malloc(PIECE_BYTES);
    decoder->fd = open(path, O_RDONLY | O_CLOEXEC);
    if (decoder->fd < 0)
        error_set_errno(error, "cannot read %s", path);
    else if (encoding && !(decoder->converter = open_converter(encoding)))
        error_set(error, ERROR_USAGE, "unknown encoding '%s'", encoding);
    else
        return g_steal_pointer(&decoder);
    return NULL;
}

void decoder_free(Decoder *decoder) {
    fd_clear(&decoder->fd);
    if (decoder->converter)
        g_iconv_close(decoder->converter);
    g_free(decoder->path);
    g_free(decoder->raw);
    g_free(decoder);
}

static void replace_byte(Decoder *decoder, GString *text) {
    g_string_append(text, REPLACEMENT);
    decoder->replaced = TRUE;
}

/* Passes whole blocks of ASCII without a NUL in vector code; GLib looks at a byte at a time. */
static const char *skip_ascii(const char *bytes, const char *end) {
    for (; end - bytes >= ASCII_BLOCK; bytes += ASCII_BLOCK) {
        guint8 other = 0;
        for (size_t i = 0; i < ASCII_BLOCK; i++)
            other |= (gint8)bytes[i] <= 0;
        if (other)
            break;
    }
    return bytes;
}

/* Appends UTF-8 and returns the number of bytes at its end that may start a character. */
static size_t append_utf8(Decoder *decoder, GString *text, const char *bytes, size_t length) {
    const char *end = bytes + length;
    for (const char *bad = NULL;; bytes = bad + 1) {
        const char *rest = skip_ascii(bytes, end);
        gboolean valid = g_utf8_validate_len(rest, (gsize)(end - rest), &bad);
        g_string_append_len(text, bytes, bad - bytes);
        if (valid || (!decoder->at_end && *bad && end - bad < LONGEST_CHARACTER))
            return (size_t)(end - bad);
        replace_byte(decoder, text);
    }
}

static size_t append_converted(Decoder *decoder, GString *text, size_t length) {
    char converted[4096];
    char *in = decoder->raw;
    while (length) {
        char *out = converted;
        gsize room = sizeof converted;
        int cause = g_iconv(decoder->converter, &in, &length, &out, &room) == (gsize)-1 ? errno : 0;
        append_utf8(decoder, text, converted, sizeof converted - room);
        if (cause == EINVAL && !decoder->at_end)
            break;
        if (cause && cause != E2BIG) {
            replace_byte(decoder, text);
            in++;
            length--;
        }
    }
    return length;
}

gboolean decoder_read(Decoder *decoder, GString *text, GError **error) {
    size_t length = decoder->held;
    while (length < PIECE_BYTES && !decoder->at_end) {
        ssize_t got =
            TEMP_FAILURE_RETRY(read(decoder->fd, decoder->raw + length, PIECE_BYTES - length));
        if (got < 0)
            return fail_errno(error, "cannot read %s", decoder->path);
        decoder->at_end = got == 0;
        length += (size_t)got;
    }
    gsize start = text->len;
    decoder->held = decoder->converter ? append_converted(decoder, text, length)
                                       : append_utf8(decoder, text, decoder->raw, length);
    memmove(decoder->raw, decoder->raw + length - decoder->held, decoder->held);
    if (!decoder->started && g_str_has_prefix(text->str + start, BOM))
        g_string_erase(text, (gssize)start, strlen(BOM));
    decoder->started = TRUE;
    return TRUE;
}

gboolean decoder_at_end(const Decoder *decoder) {
    return decoder->at_end;
}

gboolean decoder_replaced(const Decoder *decoder) {
    return decoder->replaced;
}

static gboolean read_rest(Decoder *decoder, const char *encoding, size_t limit, GString *text,
                          GError **error) {
    struct stat status;
    gboolean too_large =
        !encoding && fstat(decoder->fd, &status) == 0 && (size_t)status.st_size > limit;
    while (!decoder->at_end) {
        if (!decoder_read(decoder, text, error))
            return FALSE;
        if (too_large || text->len > limit)
            return fail(error, ERROR_FAILED, "%s: larger than the limit of %zu MB", decoder->path,
                        limit >> 20);
        if (decoder->replaced) {
            guint line = 1;
            for (const char *c = text->str; *c && !g_str_has_prefix(c, REPLACEMENT); c++)
                line += *c == '\n';
            return fail(error, ERROR_FAILED, "%s:%u: the file's encoding is not %s", decoder->path,
                        line, encoding ? encoding : "UTF-8");
        }
    }
    return TRUE;
}

char *decoder_read_all(const char *path, const char *encoding, size_t limit, GError **error) {
    g_autoptr(Decoder) decoder = decoder_open(path, encoding, error);
    g_autoptr(GString) text = g_string_new(NULL);
    if (!decoder || !read_rest(decoder, encoding, limit, text, error))
        return NULL;
    return g_string_free(g_steal_pointer(&text), FALSE);
}
