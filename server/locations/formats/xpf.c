/* XaoS's .xpf: commands in parentheses, such as (view x y width height). */
#include <string.h>

#include "render/util.h"
#include "server/locations/formats.h"
#include "server/locations/formats/xpf.h"
#include "server/locations/place.h"

static bool recognises(const char *text)
{
    return has_line_starting(text, (const char *[]){"(initstate", "(view", "(formula", NULL}) ||
           !strncmp(text, ";Position file", strlen(";Position file"));
}

/* Returns the command's closing parenthesis, or NULL. Blanks out its comments. */
static char *command_end(char *at)
{
    for (bool quoted = false; *at; at++) {
        if (quoted && *at == '\\' && at[1])
            at++;
        else if (*at == '"')
            quoted = !quoted;
        else if (!quoted && *at == ';')
            memset(at, ' ', strcspn(at, "\n"));
        else if (!quoted && strchr("()", *at))
            return *at == ')' ? at : NULL;
    }
    return NULL;
}

static void cut_settings(struct reading *reading, char *at)
{
    for (unsigned line = 1; *at && !refused(reading);) {
        char *next = at + 1;
        if (*at == ';') {
            next = strchrnul(at, '\n');
        } else if (*at == '(') {
            next = command_end(at + 1);
            if (!next) {
                refuse(reading, line,
                       "a command has no closing parenthesis; was the file cut short?");
                return;
            }
            const char *name = at + 1 + strspn(at + 1, SPACES);
            size_t length = strcspn(name, ")'\"" SPACES);
            if (length == strlen("initstate") && !strncasecmp(name, "initstate", length))
                clear_settings(reading);
            else
                add_setting(reading, name, length, name + length, next - name - length, line);
            next++;
        } else if (!strchr(SPACES, *at)) {
            refuse(reading, line, "expected a command in parentheses, not \"%.*s\"",
                   (int)MIN(strcspn(at, "\n"), 40), at);
        }
        for (; at < next; at++)
            line += *at == '\n';
    }
}

static void read_view(struct reading *reading)
{
    enum { X, Y, WIDTH, HEIGHT, PARTS };
    const char *parts[PARTS];
    struct setting *view = take(reading, "view");
    if (!view) {
        refuse(reading, 0, "the file holds no location: it has no (view x y width height)");
        return;
    }
    MPFR_DECL_INIT(width, HEIGHT_BITS);
    MPFR_DECL_INIT(height, HEIGHT_BITS);
    if (!split_numbers(reading, view, parts, PARTS, PARTS) ||
        !read_decimal(reading, view, parts[WIDTH], width) ||
        !read_decimal(reading, view, parts[HEIGHT], height))
        return;
    place_coordinate(reading, "re", view, parts[X]);
    place_coordinate(reading, "im", view, parts[Y]);

    /* XaoS fits the whole rectangle into its window. Ours is 4:3 unless the user says otherwise. */
    mpfr_mul_d(width, width, 0.75, MPFR_RNDN);
    mpfr_max(height, height, width, MPFR_RNDN);
    place_height(reading, view, height);
    place_orientation(reading, -take_number(reading, "angle", 0), true);
}

static void read_xpf(struct reading *reading, char *text)
{
    reading->last_wins = true;
    cut_settings(reading, text);
    if (refused(reading))
        return;
    read_view(reading);
    xpf_read_formula(reading);
    place_iterations(reading, "maxiter", 170);
}

const struct location_format xpf_format = {
    .name = "xpf", .comment = ';', .recognises = recognises, .read = read_xpf};
