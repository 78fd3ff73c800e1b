#include "server/layers/source.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "render/memstream.h"

static bool begins_number(char c)
{
    return c == '-' || isdigit((unsigned char)c);
}

/* The end of a string or a number, or else of one character. */
static const char *skip_token(const char *text)
{
    if (begins_number(*text))
        return text + strspn(text, "0123456789+-.eE");
    if (*text == '"')
        for (text++; *text != '"'; text++)
            text += *text == '\\';
    return text + 1;
}

static int nesting(char c)
{
    return (c == '{' || c == '[') - (c == '}' || c == ']');
}

unsigned json_member_line(const char *text, size_t outer, size_t inner)
{
    unsigned line = 1, string_line = 1, found = 1;
    size_t outers = 0, inners = 0;
    for (int depth = 0; *text; text = skip_token(text)) {
        if (*text == '"') {
            string_line = line;
        } else if (*text == ':') {
            if (depth == 1 ? ++outers == outer : depth == 2 && outers == outer && ++inners == inner)
                found = string_line;
        }
        line += *text == '\n';
        depth += nesting(*text);
    }
    return found;
}

char *json_quote_reals(const char *text)
{
    struct memstream memory;
    FILE *out = memstream_open(&memory);
    if (!out)
        return NULL;
    for (int depth = 0, length; *text; text += length) {
        length = (int)(skip_token(text) - text);
        bool real = depth == 2 && begins_number(*text) && (int)strspn(text, "-0123456789") < length;
        fprintf(out, real ? "\"%.*s\"" : "%.*s", length, text);
        depth += nesting(*text);
    }
    return memstream_close(&memory, true);
}
