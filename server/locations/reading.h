/* server/locations/reading.h: what the formats share. Each one cuts its text into settings, then
 * takes those that it understands and describes the place. The rest become a warning.
 *
 * Nothing here returns a status: causes of refusal gather in the reading, so that one answer names
 * everything about a file that we cannot draw. */
#pragma once
#include <stdbool.h>

#include "render/decimal.h"
#include "server/locations/options.h"
#include "server/request/values.h"

#define BLANKS " \t\f"
#define SPACES BLANKS "\n"

struct setting {
    char *key, *value;
    unsigned line;
    bool taken;
};

struct reading {
    struct location_options options;
    json_t *answer; /* as locations.h describes it; it owns the next two */
    json_t *request, *warnings;
    struct kept_text *texts; /* what compose() has made */
    size_t texts_size;       /* in bytes */
    struct error refusal;    /* its status is STATUS_OK while there is none */

    struct setting *settings;
    size_t setting_count;
    size_t section_start, section_end; /* if the end is not 0, only these settings are in view */
    struct setting empty;              /* stands in for one that there was no room to add */
    char nothing[1];
    bool last_wins; /* settings are commands; otherwise a key with two values is refused */
};

/* All but its answer. */
void reading_free(struct reading *reading);

/* Outcomes. Line 0 is the file as a whole. */

__attribute__((format(printf, 3, 4))) void refuse(struct reading *reading, unsigned line,
                                                  const char *format, ...);
__attribute__((format(printf, 2, 3))) void add_warning(struct reading *reading, const char *format,
                                                       ...);
/* For a line that is not of the `form` that all should have. */
void refuse_line(struct reading *reading, unsigned number, const char *form, const char *line);
void out_of_memory(struct reading *reading);

static inline bool refused(const struct reading *reading)
{
    return reading->refusal.status != STATUS_OK;
}

/* Takes over `value`, which is NULL if memory ran out. */
void set_member(struct reading *reading, json_t *object, const char *key, json_t *value);

/* Text */

/* Lasts as long as the reading. Never NULL: it is empty if the file has to be refused. */
__attribute__((format(printf, 2, 3))) char *compose(struct reading *reading, const char *format,
                                                    ...);

/* A new reference, or NULL if the file is refused. */
json_t *read_json_object(struct reading *reading, const char *text);

/* The length of text[0..length) without the spaces that end it. */
size_t trimmed_length(const char *text, size_t length);

/* Whether some line starts with one of the words, whatever their case. A NULL ends them. */
bool has_line_starting(const char *text, const char *const *words);

/* Settings. Keys match whatever their case. */

/* Copies both, without the spaces around the value. */
void add_setting(struct reading *reading, const char *key, size_t key_length, const char *value,
                 size_t value_length, unsigned line);
void clear_settings(struct reading *reading);

/* Takes the next setting called `header`, and narrows the view to those from there to the one
 * after. After the last it gives NULL, and all are in view again. */
struct setting *next_section(struct reading *reading, const char *header);

/* The last with this key, or NULL. It is still named among those that were ignored. */
const struct setting *peek(const struct reading *reading, const char *key);

/* NULL if the file does not have it. */
struct setting *take(struct reading *reading, const char *key);
/* If the file does not have it, it gets the setting with the value `absent`. Never NULL. */
struct setting *take_or(struct reading *reading, const char *key, const char *absent);
double take_number(struct reading *reading, const char *key, double absent);
/* Never negative: `absent` stands in for a value that is refused. */
double take_integer(struct reading *reading, const char *key, double absent);
bool take_flag(struct reading *reading, const char *key);

void warn_of_untaken(struct reading *reading);

/* Numbers. `text` is the setting's value or a part of it; false means that it was refused. */

bool read_decimal(struct reading *reading, const struct setting *setting, const char *text,
                  mpfr_t out);
/* NaN if it was refused. */
double read_double(struct reading *reading, const struct setting *setting, const char *text);

/* Cuts the value at slashes and spaces into `least` to `most` numbers. Returns how many, or 0. */
size_t split_numbers(struct reading *reading, struct setting *setting, const char **parts,
                     size_t least, size_t most);
