/* server/locations/options.h: how a location file is to be read. */
#pragma once
#include <jansson.h>

/* Whether to leave out the file's colours, to read them too, or to read its palette alone. */
enum colors { COLORS_DEFAULT, COLORS_FILE, COLORS_ONLY };

struct location_options {
    enum colors colors;
    const char *entry;       /* one of a file's many, by name or number; NULL for the first */
    const json_t *overrides; /* fields that will replace the file's, and so go unchecked; or NULL */
};
