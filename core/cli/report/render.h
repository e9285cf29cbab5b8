/* The two forms of a report. Each takes the document of bulletin_read(). */
#pragma once

#include "base/json.h"

/* One HTML file that needs nothing else, and may load nothing else. */
char *render_page(const cJSON *document);
/* A short summary in GitHub's Markdown. */
char *render_markdown(const cJSON *document);
/* Such as "2 regressions, 1 failing test". */
char *render_headline(const cJSON *document);
