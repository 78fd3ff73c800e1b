#include "server/history/timestamp.h"

#include <ctype.h>
#include <string.h>
#include <time.h>

/* Each of these returns the rest of the text, or NULL. */

static const char *read_time(const char *text, struct tm *fields, int64_t *us)
{
    text = strptime(text, "%H:%M", fields);
    if (text && *text == ':')
        text = strptime(text, ":%S", fields);
    if (text && *text == '.' && isdigit((unsigned char)text[1])) {
        text++;
        for (int unit = 100000; isdigit((unsigned char)*text); text++, unit /= 10)
            *us += (*text - '0') * unit;
    }
    return text;
}

static const char *read_offset(const char *text, int64_t *seconds)
{
    if (!*text || toupper((unsigned char)*text) == 'Z')
        return *text ? text + 1 : text;
    struct tm offset = {0};
    if (!strchr("+- ", *text))
        return NULL;
    const char *rest = strptime(text + 1, "%H", &offset);
    if (rest && *rest)
        rest = strptime(rest + (*rest == ':'), "%M", &offset);
    *seconds = (offset.tm_hour * 3600 + offset.tm_min * 60) * (*text == '-' ? -1 : 1);
    return rest;
}

bool timestamp_parse(const char *text, int64_t *unix_us)
{
    struct tm fields = {0};
    int64_t us = 0, offset = 0;
    if (strspn(text, "0123456789") != 4) /* 25-12-26 could be any of three days */
        return false;
    text = strptime(text, "%Y-%m-%d", &fields);
    if (text && *text && strchr("Tt ", *text)) {
        text = read_time(text + 1, &fields, &us);
        text = text ? read_offset(text, &offset) : NULL;
    }
    int day = fields.tm_mday;
    int64_t seconds = timegm(&fields) - offset;
    if (!text || *text || fields.tm_mday != day) /* timegm() carries 30 February into March */
        return false;
    *unix_us = seconds * 1000000 + us;
    return true;
}
