/* XaoS's formulas. Each has a Julia mode, in which z starts at the sample and c is `juliaseed`. */
#include <math.h>
#include <string.h>

#include "render/util.h"
#include "server/locations/formats/xpf.h"
#include "server/locations/place.h"
#include "server/locations/program_text.h"

#define SETTLED "norm(z - previous) <= 1e-6"
#define MAGNET(which) .step = which, .stop = "norm(z - 1) <= 0.04/$1", .radius = 100

static const struct formula {
    const char *name;
    /* Where z starts in the other mode, before `perturbation` moves it. With ONE_STEP_EARLY that is
     * c, but 0 gives the same picture. SWAPPED exchanges the first z and c in both modes. */
    enum { ONE_STEP_EARLY, FROM_C, FROM_0, SWAPPED } start;
    const char *step, *stop; /* $1 is the bailout */
    double radius;           /* 0: the root of the bailout */
    bool julia;              /* its usual mode */
    const char *seed;
} formulas[] = {
    {"mandel", .step = "z^2 + c"},
    {"mandel3", .step = "z^3 + c"},
    {"mandel4", .step = "z^4 + c"},
    {"mandel5", .step = "z^5 + c"},
    {"mandel6", .step = "z^6 + c"},
    {"mandel9", .step = "z^9 + c"},
    {"mbar", .step = "conj(z)^2 + c"},
    {"newton", SWAPPED, "z - (z^3 - 1)/(3*z^2) + c", SETTLED, MAX_ESCAPE_RADIUS,
     .seed = "1.0199502202048319698 0"},
    {"newton4", SWAPPED, "z - (z^4 - 1)/(4*z^3) + c", SETTLED, MAX_ESCAPE_RADIUS,
     .seed = "1.0199502202048319698 0"},
    {"barnsley", FROM_0, "(if re(z) < 0 then z + 1 else z - 1)*c", .julia = true, "-0.6 1.1"},
    {"barnsley2", FROM_0, "(if im(z*c) < 0 then z + 1 else z - 1)*c", .julia = true, "-0.6 1.1"},
    {"barnsley3", FROM_0, "z^2 - 1 + min(re(z), 0)*c", .julia = true, "0 0.4"},
    {"phoenix", FROM_C, "z^2 + re(c) + im(c)*previous", .julia = true, "0.56667 -0.5"},
    {"magnet", FROM_0, MAGNET(MAGNET_1)},
    {"magnet2", FROM_0, MAGNET(MAGNET_2)},
    {"user", .start = FROM_C},
};

static const struct formula *read_name(struct reading *reading)
{
    const struct setting *setting = take_or(reading, "formula", "mandel");
    const char *name = setting->value + (*setting->value == '\'');
    for (size_t i = 0; i < COUNT_OF(formulas); i++)
        if (!strcasecmp(name, formulas[i].name))
            return &formulas[i];
    refuse(reading, setting->line, "Fractile cannot draw XaoS's formula %.40s", name);
    return NULL;
}

static const char *read_plane(struct reading *reading)
{
    static const char *const planes[] = {
        NULL,
        "1/c",
        "1/c + 0.25",
        "c/2 - c^2/4",
        "1/(2*c) - 1/(4*c^2)",
        "(1/c + 1)/2 - (1/c + 1)^2/4",
        "1/c - 1.40115",
    };
    double number = take_integer(reading, "plane", 0);
    const size_t known = COUNT_OF(planes);
    if (number < (double)known)
        return planes[(size_t)number];
    refuse(reading, take(reading, "plane")->line, "XaoS has no plane %.0f", number);
    return NULL;
}

/* Leaves the parts as they are if it is refused. */
static const char *read_point(struct reading *reading, const char *key, const char *absent,
                              const char *parts[2])
{
    struct setting *setting = take_or(reading, key, absent ?: "0 0");
    if (!split_numbers(reading, setting, parts, 2, 2))
        return "0";
    return complex_text(reading, read_double(reading, setting, parts[0]),
                        read_double(reading, setting, parts[1]));
}

static void read_start(struct reading *reading, const struct formula *formula,
                       struct programs *programs)
{
    const char *seed[] = {"0", "0"}, *shift[] = {"0", "0"};
    const char *seed_text = read_point(reading, "juliaseed", formula->seed, seed);
    const char *shift_text = read_point(reading, "perturbation", NULL, shift);
    bool julia = take(reading, "julia") ? take_flag(reading, "julia") : formula->julia;
    bool shifted = strcmp(shift_text, "0");
    if (julia != (formula->start == SWAPPED)) {
        programs->julia_re = julia ? seed[0] : shift[0];
        programs->julia_im = julia ? seed[1] : shift[1];
    } else if (formula->start == SWAPPED) {
        programs->start = seed_text;
    } else if (shifted) {
        programs->start =
            formula->start == FROM_0 ? shift_text : compose(reading, "c + %s", shift_text);
    } else if (formula->start == FROM_C) {
        programs->start = "c";
    }
}

static void read_user_formula(struct reading *reading, struct programs *programs)
{
    const struct setting *first = take_or(reading, "usrformInit", "");
    const struct setting *step = take_or(reading, "usrform", "(abs(re(z))+i*abs(im(z)))^2+c");
    const char *start = xpf_translate(reading, first, "0");
    if (start && programs->julia_re)
        refuse(reading, first->line, "usrformInit in Julia mode gives every sample the same orbit");
    /* XaoS hands on the z that it would have started from, not the one that usrformInit gave. */
    const char *previous =
        start ? compose(reading, "(if n == 2 then %s else previous)", programs->start ?: "c")
              : "previous";
    programs->step = xpf_translate(reading, step, previous);
    programs->start = start ?: programs->start;
    if (!programs->step && !refused(reading))
        refuse(reading, step->line, "usrform is empty");
}

/* XaoS tests the first z too. That changes no picture of a polynomial, which a `stop` would only
 * bar from deep zoom, but other orbits may come back from outside the radius. */
static bool may_come_back(const char *step)
{
    static const char *const signs[] = {"if ", "min(", "/", "log", "exp", "sin", "cos", "sqrt"};
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (strstr(step, signs[i]))
            return true;
    return false;
}

void xpf_read_formula(struct reading *reading)
{
    struct programs programs = {.plane = read_plane(reading)};
    double bailout = take_number(reading, "bailout", 4);
    const struct formula *formula = read_name(reading);
    if (!formula)
        return;
    read_start(reading, formula, &programs);
    programs.step = formula->step;
    if (!formula->step)
        read_user_formula(reading, &programs);
    const char *stop = formula->stop;
    if (!stop && programs.step && may_come_back(programs.step))
        stop = formula->step || programs.julia_re ? "norm(previous) >= $1" : "norm(c) >= $1";
    if (stop)
        programs.stop =
            fill_pattern(reading, stop, (const char *[]){complex_text(reading, bailout, 0)});
    if (programs.step)
        place_programs(reading, programs);
    place_escape_radius(reading, formula->radius ?: sqrt(bailout));
}
