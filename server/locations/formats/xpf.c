/* XaoS's .xpf: commands in parentheses, such as (view x y width height). */
#include <math.h>
#include <string.h>

#include "render/util.h"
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
    refuse_nonzero(reading, "plane", "bends the view");
}

static void read_formula(struct reading *reading)
{
    static const struct {
        const char *name;
        enum fold fold;
        int power;
    } formulas[] = {
        {"mandel", FOLD_NONE, 2},    {"mandel3", FOLD_NONE, 3}, {"mandel4", FOLD_NONE, 4},
        {"mandel5", FOLD_NONE, 5},   {"mandel6", FOLD_NONE, 6}, {"mandel9", FOLD_NONE, 9},
        {"mbar", FOLD_CONJUGATE, 2},
    };
    const struct setting *formula = take(reading, "formula");
    const char *name = formula ? formula->value + (*formula->value == '\'') : "mandel";
    for (size_t i = 0; i < COUNT_OF(formulas); i++) {
        if (!strcasecmp(name, formulas[i].name)) {
            place_formula(reading, formulas[i].fold, formulas[i].power);
            return;
        }
    }
    const struct setting *program = strcasecmp(name, "user") ? NULL : take(reading, "usrform");
    refuse(reading, formula ? formula->line : 0,
           "Fractile cannot draw XaoS's formula %.40s%s%.100s", name,
           program ? ", with usrform " : "", program ? program->value : "");
}

static void read_julia(struct reading *reading)
{
    static const struct setting no_seed = {.key = "juliaseed"};
    struct setting *seed = take(reading, "juliaseed");
    const char *parts[] = {"0", "0"};
    if (!take_flag(reading, "julia")) {
        refuse_nonzero(reading, "perturbation", "starts z away from 0");
    } else if (!seed || split_numbers(reading, seed, parts, 2, 2)) {
        place_coordinate(reading, "julia_re", seed ? seed : &no_seed, parts[0]);
        place_coordinate(reading, "julia_im", seed ? seed : &no_seed, parts[1]);
    }
}

static void read_xpf(struct reading *reading, char *text)
{
    reading->last_wins = true;
    cut_settings(reading, text);
    if (refused(reading))
        return;
    read_view(reading);
    read_formula(reading);
    read_julia(reading);
    place_iterations(reading, "maxiter", 170);
    place_escape_radius(reading, sqrt(take_number(reading, "bailout", 4)));
}

const struct location_format xpf_format = {
    .name = "xpf", .comment = ';', .recognises = recognises, read_xpf};
