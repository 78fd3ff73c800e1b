/* Fractint's .par: many entries of the form `name { key=value ... }`. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "render/util.h"
#include "server/locations/formats/par_frame.h"
#include "server/locations/place.h"

enum { MAX_ENTRIES = 20000 };

/* By a key of its own, as a word between braces. */
static bool recognises(const char *text)
{
    static const char *const keys[] = {"center-mag=", "corners=", "type=", "maxiter=", "colors="};
    for (bool inside = false; *text; text++) {
        if (*text == ';')
            text += strcspn(text + 1, "\n");
        else if (strchr("{}", *text))
            inside = *text == '{';
        if (!inside || !strchr("{" SPACES, *text))
            continue;
        for (size_t i = 0; i < COUNT_OF(keys); i++)
            if (!strncasecmp(text + 1, keys[i], strlen(keys[i])) &&
                !strchr("\"'= ", text[1 + strlen(keys[i])]))
                return true;
    }
    return false;
}

struct entry {
    const char *name;
    char *body; /* without comments */
    unsigned line;
    bool closed;
};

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

/* Reads one word, joining in place the lines that a final backslash continues. */
static size_t next_word(char **text, unsigned *line)
{
    char *at = *text, *out = at;
    while (!strchr(SPACES, *at)) {
        if (*at == '\\' && at[1 + strspn(at + 1, BLANKS)] == '\n') {
            for (at++; *at && strchr(SPACES, *at); at++)
                *line += *at == '\n';
        } else {
            *out++ = *at++;
        }
    }
    size_t length = out - *text;
    *text = at;
    return length;
}

/* Elsewhere, a second `=` means that two settings have run together. */
static bool may_hold_equals(const char *word)
{
    static const char *const keys[] = {"type=", "formulaname=", "comment=", "ifs=", "lname="};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (!strncasecmp(word, keys[i], strlen(keys[i])))
            return true;
    return false;
}

static bool is_word(const char *word, size_t length, const char *name)
{
    return length == strlen(name) && !strncasecmp(word, name, length);
}

static void cut_word(struct reading *reading, const char *word, size_t length, unsigned line)
{
    while (length && word[length - 1] == '/') /* a list may end with its separator */
        length--;
    const char *end = word + length, *equals = memchr(word, '=', length);
    size_t key_length = (equals ?: end) - word;
    bool valueless = !equals || equals + 1 == end;
    if (is_word(word, key_length, "reset"))
        clear_settings(reading);
    else if (valueless &&
             (is_word(word, key_length, "center-mag") || is_word(word, key_length, "corners")))
        return; /* they only choose how the program will save the view */
    else if (equals && key_length &&
             (may_hold_equals(word) || !memchr(equals + 1, '=', end - equals - 1)))
        add_setting(reading, word, key_length, equals + 1, end - equals - 1, line);
    else if (length)
        refuse(reading, line,
               "expected key=value, not \"%.*s\"; a line that goes on must end with \\",
               (int)MIN(length, 40), word);
}

static void cut_settings(struct reading *reading, const struct entry *entry)
{
    unsigned line = entry->line;
    for (char *at = entry->body; *at && !refused(reading);) {
        if (strchr(SPACES, *at)) {
            line += *at++ == '\n';
            continue;
        }
        const char *word = at;
        unsigned word_line = line;
        size_t length = next_word(&at, &line);
        cut_word(reading, word, length, word_line);
    }
}

static const struct fractal_type {
    const char *name;
    int power;
    bool julia;
    const char *corners, *julia_re, *julia_im; /* defaults */
} types[] = {
    {"mandel", 2, false, "-2.5/1.5/-1.5/1.5", NULL, NULL},
    {"julia", 2, true, "-2/2/-1.5/1.5", "0.3", "0.6"},
    {"mandel4", 4, false, "-2/2/-1.5/1.5", NULL, NULL},
    {"julia4", 4, true, "-2/2/-1.5/1.5", "0.6", "0.55"},
};

static const struct fractal_type *read_type(struct reading *reading)
{
    const struct setting *type = take(reading, "type");
    if (!type) {
        if (take(reading, "center-mag") || take(reading, "corners"))
            return &types[0];
        refuse(reading, 0, "the entry holds no location: it has no type, center-mag or corners");
        return NULL;
    }
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (!strcasecmp(type->value, types[i].name))
            return &types[i];
    const struct setting *formula = take(reading, "formulaname");
    refuse(reading, type->line, "Fractile cannot draw type=%.40s%s%.40s", type->value,
           formula ? " formulaname=" : "", formula ? formula->value : "");
    return NULL;
}

static void read_frame(struct reading *reading, const struct fractal_type *type)
{
    if (!take(reading, "center-mag") && !take(reading, "corners"))
        add_setting(reading, "corners", strlen("corners"), type->corners, strlen(type->corners), 0);
    struct setting *centre = take(reading, "center-mag"), *corners = take(reading, "corners");
    if (centre && (!corners || centre > corners))
        par_read_center_mag(reading, centre);
    else if (corners)
        par_read_corners(reading, corners);
    refuse_nonzero(reading, "invert", "turns the view inside out");
}

static void read_start(struct reading *reading, const struct fractal_type *type)
{
    static const struct setting no_params = {.key = "params"};
    if (!type->julia) {
        refuse_nonzero(reading, "params", "perturbs the start of z");
        const struct setting *start = take(reading, "initorbit");
        if (start && strcasecmp(start->value, "pixel"))
            refuse(reading, start->line,
                   "initorbit moves the start of z, which Fractile cannot draw");
        return;
    }
    struct setting *params = take(reading, "params");
    const char *parts[10] = {type->julia_re, params ? "0" : type->julia_im};
    if (!params || split_numbers(reading, params, parts, 1, COUNT_OF(parts))) {
        place_coordinate(reading, "julia_re", params ? params : &no_params, parts[0]);
        place_coordinate(reading, "julia_im", params ? params : &no_params, parts[1]);
    }
}

/* The square of the escape radius. Some ways of colouring need a larger one, and set it. */
static double read_bailout(struct reading *reading, double usual)
{
    enum { BIOMORPH_BAILOUT = 100 };
    const double distance_bailout = 535.5;
    double bailout = take_number(reading, "bailout", 0);
    const struct setting *biomorph = peek(reading, "biomorph");
    const struct setting *potential = peek(reading, "potential");
    const struct setting *distance = peek(reading, "distest");
    if (potential && strtol(potential->value, NULL, 10)) { /* colours/slope/bailout[/16bit] */
        const char *slope = strchr(potential->value, '/');
        const char *own = slope ? strchr(slope + 1, '/') : NULL;
        bailout = (double)(own ? strtol(own + 1, NULL, 10) : 0) ?: bailout;
        distance = NULL;
    }
    if (bailout == 0)
        bailout = biomorph && strcmp(biomorph->value, "-1") ? BIOMORPH_BAILOUT : usual;
    long thickness = distance ? strtol(distance->value, NULL, 10) : 0;
    return thickness && thickness != 1 ? fmax(bailout, distance_bailout) : bailout;
}

static void read_entry(struct reading *reading, const struct entry *entry)
{
    if (!entry->closed || strchr(entry->body, '{')) {
        refuse(reading, entry->line, "the entry has no closing brace; was the file cut short?");
        return;
    }
    cut_settings(reading, entry);
    const struct fractal_type *type = refused(reading) ? NULL : read_type(reading);
    if (!type)
        return;
    read_frame(reading, type);
    read_start(reading, type);
    place_formula(reading, FOLD_NONE, type->power);
    place_iterations(reading, "maxiter", 150);
    place_escape_radius(reading, sqrt(read_bailout(reading, 4)));
}

static void offer_entries(struct reading *reading, const json_t *names)
{
    char list[200] = "";
    size_t length = 0, i = 0;
    for (; i < json_array_size(names) && length < sizeof list - 50; i++)
        length += snprintf(list + length, sizeof list - length, "%s%.40s", i ? ", " : "",
                           json_string_value(json_array_get(names, i)));
    refuse(reading, 0, "`entry` picks one of %zu: %s%s", json_array_size(names), list,
           i < json_array_size(names) ? ", ..." : "");
}

static void read_par(struct reading *reading, char *text)
{
    reading->last_wins = true;
    json_t *names = json_array();
    set_member(reading, reading->answer, "entries", names);
    struct entry entry = choose_entry(reading, text, names);
    if (refused(reading))
        return;

    if (entry.body)
        read_entry(reading, &entry);
    else if (json_array_size(names))
        fail(&reading->refusal, STATUS_INVALID, "entry", "there is no entry \"%.60s\"",
             reading->options.entry);
    else
        refuse(reading, 0, "the file has no entry of the form `name { type=... }`");
    if (refused(reading) && json_array_size(names) > (entry.body ? 1 : 0))
        offer_entries(reading, names);
}

const struct location_format par_format = {
    .name = "par", .comment = ';', .recognises = recognises, read_par};
