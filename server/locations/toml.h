/* server/locations/toml.h: TOML as a flat list of settings. */
#pragma once
#include "server/locations/reading.h"

/* Adds a setting for each value, under its whole dotted key, and with a number's text as it was
 * written. Each table in an array first adds an empty setting under the array's key. */
void toml_cut_settings(struct reading *reading, char *text);

/* For recognising a text that may not be TOML at all: where the value of a dotted key starts, if
 * some line gives it one, or NULL. */
const char *toml_peek(const char *text, const char *key);

static inline bool toml_is_string(const char *value)
{
    return value && (*value == '"' || *value == '\'');
}
