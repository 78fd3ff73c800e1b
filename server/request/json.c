/* The half of values.h that deals in JSON. */
#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "server/request/values.h"

static const char *cause_of(const json_error_t *error)
{
    switch (json_error_code(error)) {
    case json_error_stack_overflow:
        return "its depth is over 2048";
    case json_error_invalid_utf8:
        return "it is not UTF-8";
    case json_error_premature_end_of_input:
        return "it ends too soon";
    case json_error_end_of_input_expected:
        return "more follows its end";
    case json_error_null_character:
    case json_error_null_byte_in_key:
        return "text cannot hold \\u0000";
    case json_error_duplicate_key:
        return "it has a duplicate name";
    case json_error_numeric_overflow:
        return "put quotes round so large a number";
    default:
        return "it has a mistake";
    }
}

enum status parse_json_object(const char *data, size_t size, json_t **out, struct error *err)
{
    if (size >= 3 && memcmp(data, "\xef\xbb\xbf", 3) == 0)
        data += 3, size -= 3;
    json_error_t error;
    json_t *value = json_loadb(data, size, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &error);
    if (!value && json_error_code(&error) == json_error_out_of_memory)
        return fail_memory(err);
    if (!value) {
        fail(err, STATUS_INVALID, NULL, "this is not valid JSON: %s%s%s", cause_of(&error),
             strstr(error.text, " near '") ?: "",
             memchr(data, 0, size) ? "; save it as UTF-8, not UTF-16" : "");
        err->line = error.line > 0 ? error.line : 1;
        err->column = error.column > 0 ? error.column : 1;
        return STATUS_INVALID;
    }
    if (!json_is_object(value)) {
        json_decref(value);
        return fail(err, STATUS_INVALID, NULL, "the JSON must be an object, in { }");
    }
    *out = value;
    return STATUS_OK;
}

/* With malloc's overhead, a value takes under 128 bytes with its place in a list or an object, and
 * an empty list or object under 256 more. A string is read into a buffer that doubles, then copied.
 */
size_t json_memory(const char *data, size_t size)
{
    enum { VALUE_BYTES = 128, CONTAINER_BYTES = 256, TEXT_COPIES = 3 };
    size_t bytes = TEXT_COPIES * size;
    bool quoted = false;
    for (size_t i = 0; i < size; i++) {
        if (quoted && data[i] == '\\')
            i++;
        else if (data[i] == '"')
            quoted = !quoted;
        else if (!quoted && (data[i] == ',' || data[i] == ':'))
            bytes += VALUE_BYTES;
        else if (!quoted && (data[i] == '[' || data[i] == '{'))
            bytes += VALUE_BYTES + CONTAINER_BYTES;
    }
    return bytes;
}

/* The fewest digits, from 15 up, that give the value back. */
static int digits_needed(double value)
{
    int digits = DBL_DIG;
    for (char text[SCALAR_TEXT_SIZE]; digits < DBL_DECIMAL_DIG; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if (strtod(text, NULL) == value)
            break;
    }
    return digits;
}

const char *real_text(double value, char buffer[SCALAR_TEXT_SIZE])
{
    snprintf(buffer, SCALAR_TEXT_SIZE, "%.*g", digits_needed(value), value);
    return buffer;
}

const char *scalar_text(const json_t *value, char buffer[SCALAR_TEXT_SIZE])
{
    if (json_is_boolean(value))
        return json_is_true(value) ? "true" : "false";
    if (json_is_integer(value))
        snprintf(buffer, SCALAR_TEXT_SIZE, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    else if (json_is_real(value))
        real_text(json_real_value(value), buffer);
    else
        return json_string_value(value);
    return buffer;
}

enum status fail_not_scalar(struct error *err, const char *field)
{
    return fail(err, STATUS_INVALID, field,
                "%.40s takes one value: give it once, as text or a number", field);
}

static bool has_long_real(const json_t *value)
{
    if (json_is_real(value))
        return digits_needed(json_real_value(value)) > DBL_DIG;
    for (size_t i = 0; i < json_array_size(value); i++)
        if (has_long_real(json_array_get(value, i)))
            return true;
    const char *key;
    json_t *member;
    json_object_foreach((json_t *)value, key, member)
    {
        if (has_long_real(member))
            return true;
    }
    return false;
}

static char *dump(json_t *value, size_t flags)
{
    int digits = has_long_real(value) ? DBL_DECIMAL_DIG : DBL_DIG;
    char *text = json_dumps(value, flags | JSON_COMPACT | JSON_REAL_PRECISION(digits));
    json_decref(value);
    return text;
}

char *json_to_text(json_t *value)
{
    return dump(value, 0);
}

char *json_to_line(json_t *value)
{
    char *text = json_to_text(value), *line;
    if (!text || asprintf(&line, "%s\n", text) < 0)
        line = NULL;
    free(text);
    return line;
}

char *json_to_ascii(json_t *value)
{
    return dump(value, JSON_ENSURE_ASCII);
}

json_t *json_text(const char *text)
{
    if (!text)
        return json_null();
    json_t *string = json_string(text);
    char *ascii = string ? NULL : strdup(text);
    if (!ascii)
        return string;
    for (char *c = ascii; *c; c++)
        if (*c & 0x80)
            *c = '?';
    string = json_string(ascii);
    free(ascii);
    return string;
}

json_t *json_members(const struct member *members, size_t count)
{
    json_t *object = json_object();
    bool failed = false;
    for (size_t i = 0; i < count; i++)
        failed |= json_object_set_new_nocheck(object, members[i].name, members[i].value) != 0;
    if (!failed)
        return object;
    json_decref(object);
    return NULL;
}
