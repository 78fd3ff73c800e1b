#include "server/request/parameters.h"

#include <string.h>

#include <xxhash.h>

#include "server/request/fields.h"

json_t *parameters_merge(json_t *query, json_t *body)
{
    if (json_object_size(body) == 0)
        return json_incref(query);
    json_t *merged = json_copy(query);
    const char *name;
    json_t *value;
    json_object_foreach(body, name, value)
    {
        const struct field *field = field_find(name);
        if (field && field->rival && !json_is_null(value))
            json_object_del(merged, field->rival);
    }
    if (json_object_update(merged, body) == 0)
        return merged;
    json_decref(merged);
    return NULL;
}

enum status parameter_text(const json_t *object, const char *name, char buffer[SCALAR_TEXT_SIZE],
                           const char **out, struct error *err)
{
    const json_t *value = json_object_get(object, name);
    if (!value || json_is_null(value))
        return STATUS_OK;
    const char *text = scalar_text(value, buffer);
    if (!text)
        return fail_not_scalar(err, name);
    *out = text;
    return STATUS_OK;
}

enum status parameter_integer(const json_t *object, const char *name, uint64_t min, uint64_t max,
                              uint64_t *out, struct error *err)
{
    char buffer[SCALAR_TEXT_SIZE];
    const char *text = NULL;
    TRY(parameter_text(object, name, buffer, &text, err));
    return text ? parse_integer(text, name, min, max, out, err) : STATUS_OK;
}

enum status parameter_real(const json_t *object, const char *name, double min, double max,
                           double *out, struct error *err)
{
    char buffer[SCALAR_TEXT_SIZE];
    const char *text = NULL;
    TRY(parameter_text(object, name, buffer, &text, err));
    return text ? parse_real(text, name, min, max, out, err) : STATUS_OK;
}

enum status parameter_bool(const json_t *object, const char *name, bool *out, struct error *err)
{
    char buffer[SCALAR_TEXT_SIZE];
    const char *text = NULL;
    TRY(parameter_text(object, name, buffer, &text, err));
    return text ? parse_bool(text, name, out, err) : STATUS_OK;
}

enum status parameter_choice(const json_t *object, const char *name, const char *const *choices,
                             unsigned *out, struct error *err)
{
    char buffer[SCALAR_TEXT_SIZE];
    const char *text = NULL;
    TRY(parameter_text(object, name, buffer, &text, err));
    return text ? parse_choice(text, name, choices, out, err) : STATUS_OK;
}

uint64_t parameters_digest(json_t *value, uint64_t seed)
{
    char buffer[SCALAR_TEXT_SIZE];
    const char *text = scalar_text(value, buffer);
    if (text)
        return XXH3_64bits_withSeed(text, strlen(text), seed);
    uint64_t sum = 0;
    json_t *member;
    json_object_foreach(value, text, member)
    {
        sum += parameters_digest(member, XXH3_64bits_withSeed(text, strlen(text), seed));
    }
    for (size_t i = 0; i < json_array_size(value); i++)
        sum +=
            parameters_digest(json_array_get(value, i), XXH3_64bits_withSeed(&i, sizeof i, seed));
    return sum;
}
