/* Fractint's .par: many entries of the form `name { key=value ... }`. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "render/util.h"
#include "server/locations/entries.h"
#include "server/locations/formats.h"
#include "server/locations/formats/par.h"
#include "server/locations/place.h"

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
    cut_settings(reading, entry);
    if (reading->options.colors == COLORS_ONLY) {
        par_read_colors(reading, 0);
        return;
    }
    const struct par_type *type = refused(reading) ? NULL : par_read_type(reading);
    if (!type)
        return;
    par_read_frame(reading, type->corners);
    unsigned count_excess = par_read_formula(reading, type);
    place_iterations(reading, "maxiter", 150);
    place_escape_radius(reading, type->bailout ? sqrt(read_bailout(reading, type->bailout))
                                               : MAX_ESCAPE_RADIUS);
    if (reading->options.colors == COLORS_FILE)
        par_read_colors(reading, count_excess);
}

static void read_par(struct reading *reading, char *text)
{
    reading->last_wins = true;
    read_chosen_entry(reading, text, read_entry);
}

const struct location_format par_format = {
    .name = "par", .comment = ';', .recognises = recognises, .read = read_par};
