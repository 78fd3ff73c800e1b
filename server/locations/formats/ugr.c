/* Ultra Fractal's .ugr: entries whose `gradient:` section lists `index=N color=N` for each stop.
 * Its `rotation` only records a slider: the indices have moved already. */
#include <stdlib.h>
#include <string.h>

#include "server/locations/colors.h"
#include "server/locations/entries.h"
#include "server/locations/formats.h"

enum { CYCLE = 400, NO_COLOR = -1 }; /* indices wrap round */

static bool recognises(const char *text)
{
    const char *brace = strchr(text, '{');
    return brace && has_line_starting(brace + 1, (const char *[]){"gradient:", NULL});
}

/* A word may hold spaces between quotes. */
static char *next_word(char **text)
{
    char *word = *text + strspn(*text, SPACES), *end = word;
    for (bool quoted = false; *end && (quoted ? *end != '\n' : !strchr(SPACES, *end)); end++)
        quoted ^= *end == '"';
    *text = end + (*end != 0);
    *end = 0;
    return *word ? word : NULL;
}

static long read_value(struct reading *reading, const struct entry *entry, const char *word)
{
    const char *digits = strchr(word, '=') + 1;
    char *end;
    long value = strtol(digits, &end, 10);
    if (end == digits || *end)
        refuse(reading, entry->line, "%.40s is not a whole number", word);
    return value;
}

static void read_gradient(struct reading *reading, const struct entry *entry)
{
    /* Two stops at one index make a sharp edge. */
    long arriving[CYCLE], leaving[CYCLE], index = 0;
    for (size_t i = 0; i < CYCLE; i++)
        arriving[i] = NO_COLOR;
    bool in_gradient = false;
    for (char *text = entry->body, *word; (word = next_word(&text)) && !refused(reading);) {
        if (!strchr(word, '=')) {
            in_gradient = !strcasecmp(word, "gradient:");
        } else if (in_gradient && !strncasecmp(word, "index=", strlen("index="))) {
            index = (read_value(reading, entry, word) % CYCLE + CYCLE) % CYCLE;
        } else if (in_gradient && !strncasecmp(word, "color=", strlen("color="))) {
            leaving[index] = swap_red_and_blue((uint32_t)read_value(reading, entry, word));
            if (arriving[index] == NO_COLOR)
                arriving[index] = leaving[index];
        }
    }
    struct stops stops = {.positioned = true};
    for (size_t i = 0; i < CYCLE; i++) {
        if (arriving[i] != NO_COLOR)
            add_stop(reading, &stops, (uint32_t)arriving[i], (double)i / CYCLE);
        if (arriving[i] != NO_COLOR && leaving[i] != arriving[i])
            add_stop(reading, &stops, (uint32_t)leaving[i], (double)i / CYCLE);
    }
    if (!refused(reading))
        place_palette(reading, &stops);
}

static void read_ugr(struct reading *reading, char *text)
{
    read_chosen_entry(reading, text, read_gradient);
}

const struct location_format ugr_format = {
    .name = "ugr", .comment = ';', .recognises = recognises, .read = read_ugr};
