#include "server/layers/lines.h"

unsigned json_member_line(const char *text, size_t outer, size_t inner)
{
    unsigned line = 1, string_line = 1, found = 1;
    size_t depth = 0, outers = 0, inners = 0;
    for (; *text; text++) {
        if (*text == '"') {
            string_line = line;
            for (text++; *text != '"'; text++)
                text += *text == '\\';
        } else if (*text == ':') {
            if (depth == 1 ? ++outers == outer : depth == 2 && outers == outer && ++inners == inner)
                found = string_line;
        }
        line += *text == '\n';
        depth += (*text == '{' || *text == '[') - (*text == '}' || *text == ']');
    }
    return found;
}
