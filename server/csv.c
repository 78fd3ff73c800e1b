#include "server/csv.h"

#include <stdlib.h>
#include <string.h>

#include "render/memstream.h"
#include "server/request/values.h"

static void write_text(FILE *out, const char *text)
{
    char first = text[strspn(text, " ")];
    bool formula = first && strchr("=+-@\t\r\n", first);
    /* Some locales split at semicolons or tabs. */
    bool quoted = strpbrk(text, ",;\t\"\r\n");
    fprintf(out, "%s%s", quoted ? "\"" : "", formula ? "'" : "");
    for (; *text; text++) {
        if (*text == '"')
            fputc_unlocked('"', out);
        fputc_unlocked(*text, out);
    }
    fputs(quoted ? "\"" : "", out);
}

static bool write_cell(FILE *out, const json_t *value)
{
    char buffer[SCALAR_TEXT_SIZE];
    if (json_is_string(value)) {
        write_text(out, json_string_value(value));
    } else if (json_is_number(value) || json_is_boolean(value)) {
        fputs(scalar_text(value, buffer), out);
    } else if (json_array_size(value) == 1) {
        return write_cell(out, json_array_get(value, 0));
    } else if (json_array_size(value) > 0 || json_object_size(value) > 0) {
        char *text = json_dumps(value, JSON_COMPACT);
        if (!text)
            return false;
        write_text(out, text);
        free(text);
    }
    return true;
}

static const json_t *member_at(const json_t *object, const char *path)
{
    size_t length = strcspn(path, ".");
    char name[64]; /* Jansson 2.13 cannot look up part of a string */
    snprintf(name, sizeof name, "%.*s", (int)length, path);
    const json_t *member = json_object_get(object, name);
    return path[length] ? json_object_get(member, path + length + 1) : member;
}

char *csv_table(const json_t *rows, const char *const *columns, size_t *size)
{
    struct memstream memory;
    FILE *out = memstream_open(&memory);
    if (!out)
        return NULL;
    for (size_t i = 0; columns[i]; i++)
        fprintf(out, "%s%s", columns[i], columns[i + 1] ? "," : "\r\n");
    bool whole = true;
    for (size_t row = 0; row < json_array_size(rows); row++) {
        for (size_t i = 0; columns[i]; i++) {
            whole &= write_cell(out, member_at(json_array_get(rows, row), columns[i]));
            fputs(columns[i + 1] ? "," : "\r\n", out);
        }
    }
    char *text = memstream_close(&memory, whole);
    *size = memory.size;
    return text;
}
