#include "server/locations/entries.h"

#include <ctype.h>
#include <string.h>

enum { MAX_ENTRIES = 20000 };

/* Cuts out the entry at or after *text, and moves *text and *line past it. */
static bool next_entry(char **text, unsigned *line, struct entry *entry)
{
    char *at = *text, *name = at;
    for (*entry = (struct entry){0}; *at && !entry->closed; at++) {
        if (*at == ';') {
            memset(at, ' ', strcspn(at, "\n"));
        } else if (*at == '\n') {
            ++*line;
            /* A name may stand on the line before its brace. */
            if (!entry->body && at[1 + strspn(at + 1, BLANKS)] != '{')
                name = at + 1;
        } else if (*at == '{' && !entry->body) {
            name += strspn(name, SPACES);
            name[trimmed_length(name, at - name)] = 0;
            *entry = (struct entry){.name = name, .body = at + 1, .line = *line};
        } else if (*at == '}' && entry->body) {
            *at = 0;
            entry->closed = true;
        }
    }
    *text = at;
    return entry->body;
}

static bool is_picture(const char *name)
{
    return *name && strcasecmp(name, "comment") && strncasecmp(name, "frm:", 4) &&
           strncasecmp(name, "ifs:", 4) && strncasecmp(name, "lsys:", 5);
}

/* The second entry of a name becomes "name (2)". `uses` counts each name, in lower case. */
static json_t *unique_name(const char *name, json_t *uses)
{
    json_t *unique = json_text(name);
    while (unique) {
        char key[200];
        snprintf(key, sizeof key, "%s", json_string_value(unique));
        for (char *c = key; *c; c++)
            *c = (char)tolower((unsigned char)*c);
        json_int_t count = json_integer_value(json_object_get(uses, key)) + 1;
        json_object_set_new_nocheck(uses, key, json_integer(count));
        if (count == 1 || strlen(key) == sizeof key - 1)
            break;
        json_t *taken = unique;
        unique = json_sprintf("%s (%d)", json_string_value(taken), (int)count);
        json_decref(taken);
    }
    return unique;
}

/* Lists the pictures in `names`, and returns the one asked for, by its name or else by its number.
 * Its body is NULL if there is none. */
static struct entry choose_entry(struct reading *reading, char *text, json_t *names)
{
    const char *wanted = reading->options.entry ?: "1";
    struct entry entry, chosen = {0};
    bool named = false;
    json_t *uses = json_object();
    for (unsigned line = 1; !refused(reading) && next_entry(&text, &line, &entry);) {
        if (!is_picture(entry.name))
            continue;
        json_t *name = unique_name(entry.name, uses);
        if (json_array_append_new(names, name)) {
            out_of_memory(reading);
            break;
        }
        char number[24];
        snprintf(number, sizeof number, "%zu", json_array_size(names));
        bool has_name = reading->options.entry && !strcasecmp(wanted, json_string_value(name));
        if (json_array_size(names) > MAX_ENTRIES) {
            fail(&reading->refusal, STATUS_TOO_LARGE, NULL, "a file has at most %d entries",
                 MAX_ENTRIES);
        } else if (!named && (has_name || !strcmp(wanted, number))) {
            chosen = entry;
            named = has_name;
            set_member(reading, reading->answer, "entry", json_incref(name));
        } else if (!entry.closed) {
            add_warning(reading, "the last entry has no closing brace; was the file cut short?");
        }
    }
    json_decref(uses);
    return chosen;
}

#define OFFER "`entry` picks one of "

size_t length_before_entries(const char *detail)
{
    const char *offer = strstr(detail, "; " OFFER);
    return offer ? (size_t)(offer - detail) : strlen(detail);
}

static void offer_entries(struct reading *reading, const json_t *names)
{
    char list[200] = "";
    size_t length = 0, i = 0;
    for (; i < json_array_size(names) && length < sizeof list - 50; i++)
        length += snprintf(list + length, sizeof list - length, "%s%.40s", i ? ", " : "",
                           json_string_value(json_array_get(names, i)));
    refuse(reading, 0, OFFER "%zu: %s%s", json_array_size(names), list,
           i < json_array_size(names) ? ", ..." : "");
}

void read_chosen_entry(struct reading *reading, char *text,
                       void (*read_entry)(struct reading *, const struct entry *))
{
    json_t *names = json_array();
    set_member(reading, reading->answer, "entries", names);
    struct entry entry = choose_entry(reading, text, names);
    if (refused(reading))
        return;

    if (entry.body && (!entry.closed || strchr(entry.body, '{')))
        refuse(reading, entry.line, "the entry has no closing brace; was the file cut short?");
    else if (entry.body)
        read_entry(reading, &entry);
    else if (json_array_size(names))
        fail(&reading->refusal, STATUS_INVALID, "entry", "there is no entry \"%.60s\"",
             reading->options.entry);
    else
        refuse(reading, 0, "the file has no entry of the form `name { ... }`");
    if (refused(reading) && json_array_size(names) > (entry.body ? 1 : 0))
        offer_entries(reading, names);
}
