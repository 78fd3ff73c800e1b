#include "server/request/values.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "render/decimal.h"
#include "render/spelling.h"

enum status parse_integer(const char *text, const char *field, uint64_t min, uint64_t max,
                          uint64_t *out, struct error *err)
{
    double value;
    if (decimal_to_double(&value, text, field, err) != STATUS_OK || value != floor(value) ||
        value < (double)min || value > (double)max)
        return fail(err, STATUS_INVALID, field,
                    "%s must be a whole number from %" PRIu64 " to %" PRIu64 ", not \"%.40s\"",
                    field, min, max, text);
    *out = (uint64_t)value;
    return STATUS_OK;
}

enum status parse_real(const char *text, const char *field, double min, double max, double *out,
                       struct error *err)
{
    double value;
    TRY(decimal_to_double(&value, text, field, err));
    if (value < min || value > max)
        return fail(err, STATUS_INVALID, field, "%s must be from %g to %g, not %.40s", field, min,
                    max, text);
    *out = value;
    return STATUS_OK;
}

/* The index of the NULL if text is none of names. */
static unsigned find_choice(const char *text, const char *const *names)
{
    unsigned i = 0;
    while (names[i] && strcasecmp(text, names[i]))
        i++;
    return i;
}

enum status parse_bool(const char *text, const char *field, bool *out, struct error *err)
{
    static const char *const words[] = {"false", "true", "0", "1", "no", "yes", "off", "on", NULL};
    unsigned found = find_choice(text, words);
    if (!words[found])
        return fail(err, STATUS_INVALID, field, "%s must be true or false, not \"%.40s\"", field,
                    text);
    *out = found % 2;
    return STATUS_OK;
}

enum status parse_choice(const char *text, const char *field, const char *const *names,
                         unsigned *out, struct error *err)
{
    unsigned found = find_choice(text, names);
    if (names[found]) {
        *out = found;
        return STATUS_OK;
    }
    char list[256] = "";
    for (size_t i = 0, used = 0; names[i] && used < sizeof list; i++) {
        const char *separator = names[i + 1] ? ", " : " or ";
        used += snprintf(list + used, sizeof list - used, "%s%s", i ? separator : "", names[i]);
    }
    return fail(err, STATUS_INVALID, field, "%s must be %s, not \"%.40s\"", field, list, text);
}

bool names_hold(const char *const *names, const char *name)
{
    for (; names && *names; names++)
        if (strcmp(*names, name) == 0)
            return true;
    return false;
}

enum status fail_unknown(struct error *err, const char *name, const char *const *names,
                         const char *const *more_names)
{
    const char *nearest = nearest_spelling(name, more_names, nearest_spelling(name, names, NULL));
    if (!nearest)
        return fail(err, STATUS_INVALID, name, "\"%.40s\" is unknown: leave it out", name);
    return fail(err, STATUS_INVALID, name, "\"%.40s\" is unknown: the nearest name is \"%s\"", name,
                nearest);
}

enum status check_keys(const json_t *object, const char *const *names, struct error *err)
{
    const char *key;
    json_t *value;
    json_object_foreach((json_t *)object, key, value)
    {
        if (!names_hold(names, key))
            return fail_unknown(err, key, names, NULL);
    }
    return STATUS_OK;
}
