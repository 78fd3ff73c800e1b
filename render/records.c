#include "render/records.h"

#include <string.h>
#include <strings.h>

#include "render/util.h"

#define AS_TYPE(name, type, bytes, channels) {#name, type, bytes, channels},
const struct member_type member_types[MEMBER_COUNT] = {EACH_MEMBER(AS_TYPE)};

#define AS_LISTED(name, ...) ", " #name

static enum status fail_name(const char *name, size_t length, struct error *err)
{
    return fail(err, STATUS_INVALID, "channels", "channels must name some of %s, not \"%.*s\"",
                &EACH_MEMBER(AS_LISTED)[2], (int)MIN(length, 40), name);
}

enum status records_parse(const char *text, struct record_layout *out, struct error *err)
{
    static const char separators[] = ", \t";
    struct record_layout layout = {0};
    bool named[MEMBER_COUNT] = {0};
    for (size_t length; *(text += strspn(text, separators)); text += length) {
        length = strcspn(text, separators);
        enum record_member member = 0;
        while (member < MEMBER_COUNT && (strlen(member_types[member].name) != length ||
                                         strncasecmp(text, member_types[member].name, length) != 0))
            member++;
        if (member == MEMBER_COUNT)
            return fail_name(text, length, err);
        if (named[member])
            continue;
        named[member] = true;
        layout.members[layout.count++] = member;
        layout.bytes += member_types[member].bytes;
        layout.channels |= member_types[member].channels;
    }
    if (layout.count == 0)
        return fail_name(text, 0, err);
    *out = layout;
    return STATUS_OK;
}
