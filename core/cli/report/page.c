#include "render.h"

#include <string.h>

/* Page.cmake makes these from the files in web/. */
extern const unsigned char page_html[], page_style[], page_script[];

enum { SHA256_BYTES = 32 };

/* What a Content-Security-Policy calls this text. */
static char *policy_hash(const char *text) {
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    guint8 digest[SHA256_BYTES];
    gsize size = sizeof digest;
    g_checksum_update(checksum, (const guchar *)text, -1);
    g_checksum_get_digest(checksum, digest, &size);
    return g_base64_encode(digest, size);
}

/* Inside a script element only '<' can start markup. */
static char *print_data(const cJSON *document) {
    g_autofree char *json = json_print(document, FALSE);
    g_auto(GStrv) pieces = g_strsplit(json, "<", -1);
    return g_strjoinv("\\u003c", pieces);
}

char *render_page(const cJSON *document) {
    const char *style = (const char *)page_style, *script = (const char *)page_script;
    g_autofree char *style_hash = policy_hash(style);
    g_autofree char *script_hash = policy_hash(script);
    g_autofree char *data = print_data(document);
    /* In the order of page.html. What has been filled in is not searched again. */
    const char *const slots[][2] = {{"@STYLE_HASH@", style_hash},
                                    {"@SCRIPT_HASH@", script_hash},
                                    {"@STYLE@", style},
                                    {"@DATA@", data},
                                    {"@SCRIPT@", script}};
    GString *page = g_string_new(NULL);
    const char *rest = (const char *)page_html;
    for (size_t i = 0; i < G_N_ELEMENTS(slots); i++) {
        const char *slot = strstr(rest, slots[i][0]);
        g_assert(slot);
        g_string_append(g_string_append_len(page, rest, slot - rest), slots[i][1]);
        rest = slot + strlen(slots[i][0]);
    }
    return g_string_free(g_string_append(page, rest), FALSE);
}
