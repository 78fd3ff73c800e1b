/* Fractint's types. The first two `params` are a Julia set's point, or else move the first z. */
#include <math.h>
#include <string.h>

#include "render/util.h"
#include "server/locations/formats/par.h"
#include "server/locations/program_text.h"

enum { MAX_PARAMS = 10 };

#define SQUARE_VIEW "-2/2/-1.5/1.5"
#define MANDEL_VIEW "-2.5/1.5/-1.5/1.5"

static void any_power(struct reading *reading, const double *params, struct programs *programs)
{
    programs->step = compose(reading, "z^%s + c", complex_text(reading, params[2], params[3]));
}

/* Fractint tests each z before it steps from it. */
static void newton_step(struct reading *reading, const char *degree, const char *root,
                        double tolerance, struct programs *programs)
{
    const char *arguments[] = {degree, root, number_text(reading, tolerance)};
    programs->step = fill_pattern(reading, "z - (z^$1 - $2)/($1*z^($1 - 1))", arguments);
    programs->stop = fill_pattern(reading, "norm(previous^$1 - $2) < $3", arguments);
}

static void newton(struct reading *reading, const double *params, struct programs *programs)
{
    double degree = params[0] < 2 ? 3 : trunc(params[0]);
    newton_step(reading, number_text(reading, degree), "1", 0.3 * M_PI / degree, programs);
}

static void complex_newton(struct reading *reading, const double *params, struct programs *programs)
{
    newton_step(reading, complex_text(reading, params[0], params[1]),
                complex_text(reading, params[2], params[3]), 0.001, programs);
}

static void phoenix_step(struct reading *reading, double degree, const char *p, const char *q,
                         struct programs *programs)
{
    degree = trunc(degree);
    const char *arguments[] = {p, q, number_text(reading, degree > 0 ? degree - 1 : -degree - 2)};
    const char *pattern = degree >= 2    ? "z^$3*(z + $1) + $2*previous"
                          : degree <= -3 ? "z^$3*(z^2 + $1) + $2*previous"
                                         : "z^2 + $1 + $2*previous";
    programs->step = fill_pattern(reading, pattern, arguments);
}

static void phoenix(struct reading *reading, const double *params, struct programs *programs)
{
    phoenix_step(reading, params[2], "re(c)", "im(c)", programs);
}

static void complex_phoenix(struct reading *reading, const double *params,
                            struct programs *programs)
{
    phoenix_step(reading, params[4], "c", complex_text(reading, params[2], params[3]), programs);
}

/* An orbit of a magnet also ends where 1 attracts it. */
#define MAGNET(which) .bailout = 100, .step = which, .stop = "norm(z - 1) < 1/32768"

static const struct par_type types[] = {
    {"mandel", PAR_FROM_C, MANDEL_VIEW, "0", 4, .step = "z^2 + c"},
    {"julia", PAR_JULIA, SQUARE_VIEW, "0.3/0.6", 4, .step = "z^2 + c"},
    {"mandel4", PAR_FROM_C, SQUARE_VIEW, "0", 4, .step = "z^4 + c"},
    {"julia4", PAR_JULIA, SQUARE_VIEW, "0.6/0.55", 4, .step = "z^4 + c"},
    {"manzpower", PAR_FROM_C, SQUARE_VIEW, "0/0/2", 4, .write = any_power},
    {"julzpower", PAR_JULIA, SQUARE_VIEW, "0.3/0.6/2", 4, .write = any_power},
    {"newton", PAR_NEWTON, SQUARE_VIEW, "3", .write = newton},
    {"complexnewton", PAR_NEWTON, SQUARE_VIEW, "3/0/1", .write = complex_newton},
    {"phoenix", PAR_JULIA, SQUARE_VIEW, "0.56667/-0.5", 4, .write = phoenix},
    {"mandphoenix", PAR_FROM_C, MANDEL_VIEW, "0", 4, .write = phoenix},
    {"phoenixcplx", PAR_JULIA, SQUARE_VIEW, "0.2/0/0.3", 4, .write = complex_phoenix},
    {"mandphoenixclx", PAR_FROM_C, MANDEL_VIEW, "0/0/0.5", 4, .write = complex_phoenix},
    {"magnet1m", PAR_FROM_0, "-4/4/-3/3", "0", MAGNET(MAGNET_1)},
    {"magnet1j", PAR_JULIA, "-8/8/-6/6", "0", MAGNET(MAGNET_1)},
    {"magnet2m", PAR_FROM_0, "-1.5/3.7/-1.95/1.95", "0", MAGNET(MAGNET_2)},
    {"magnet2j", PAR_JULIA, "-8/8/-6/6", "0", MAGNET(MAGNET_2)},
};

const struct par_type *par_read_type(struct reading *reading)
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

/* Those that the setting does not give are left as they are. */
static size_t read_list(struct reading *reading, struct setting *setting, const char **parts,
                        double *numbers, size_t least, size_t most)
{
    size_t count = split_numbers(reading, setting, parts, least, most);
    for (size_t i = 0; i < count; i++)
        numbers[i] = read_double(reading, setting, parts[i]);
    return count;
}

static double placed(const struct reading *reading, const char *field)
{
    double value = 0;
    struct error ignored;
    const char *text = json_string_value(json_object_get(reading->request, field));
    return text && decimal_to_double(&value, text, field, &ignored) == STATUS_OK ? value : 0;
}

/* invert=radius[/x/y] turns the plane inside out about a point, by default the view's centre.
 * Fractint divides the radius, not its square, by the square of the distance. */
static const char *read_inversion(struct reading *reading)
{
    enum { RADIUS, X, Y, PARTS };
    const double automatic = -123456.789, height = placed(reading, "span_y");
    const char *parts[PARTS];
    double numbers[PARTS] = {0, automatic, automatic};
    read_list(reading, take_or(reading, "invert", "0"), parts, numbers, 1, PARTS);
    if (numbers[RADIUS] == 0)
        return NULL;
    if (numbers[RADIUS] == automatic)
        numbers[RADIUS] = height / 6;
    for (int part = X; part <= Y; part++) {
        double middle = placed(reading, part == X ? "re" : "im");
        double side = part == X ? height * 4 / 3 : height;
        if (numbers[part] == automatic)
            numbers[part] = fabs(middle) < side / 100 ? 0 : middle;
    }
    const char *arguments[] = {complex_text(reading, numbers[RADIUS], 0),
                               complex_text(reading, numbers[X], numbers[Y])};
    return fill_pattern(reading, strcmp(arguments[1], "0") ? "$2 + $1/conj(c - $2)" : "$1/conj(c)",
                        arguments);
}

static const char *read_start(struct reading *reading, const struct par_type *type,
                              const double *params)
{
    struct setting *orbit = take(reading, "initorbit");
    const char *parts[2];
    double point[2] = {0};
    bool at_pixel = orbit ? !strcasecmp(orbit->value, "pixel") : type->kind == PAR_FROM_C;
    if (orbit && !at_pixel)
        read_list(reading, orbit, parts, point, 2, 2);
    const char *shift = complex_text(reading, point[0] + params[0], point[1] + params[1]);
    if (!strcmp(shift, "0"))
        return at_pixel ? "c" : NULL;
    return at_pixel ? compose(reading, "c + %s", shift) : shift;
}

/* Whether the step is z^k + c with a whole k from 2, and so takes 0 to c. */
static bool is_polynomial(const char *step)
{
    size_t digits = strspn(step + strlen("z^"), "0123456789");
    return !strncmp(step, "z^", strlen("z^")) && digits &&
           !strcmp(step + strlen("z^") + digits, " + c") && strcmp(step, "z^0 + c");
}

unsigned par_read_formula(struct reading *reading, const struct par_type *type)
{
    const char *parts[MAX_PARAMS] = {"0", "0"};
    double params[MAX_PARAMS] = {0};
    read_list(reading, take_or(reading, "params", type->params), parts, params, 1, MAX_PARAMS);
    struct programs programs = {type->step, "c", type->stop, .plane = read_inversion(reading)};
    if (type->write)
        type->write(reading, params, &programs);

    unsigned excess = !strcmp(type->name, "julia"); /* it does not count its first step */
    if (type->kind == PAR_JULIA) {
        programs.julia_re = parts[0];
        programs.julia_im = parts[1];
    } else if (type->kind != PAR_NEWTON) {
        programs.start = read_start(reading, type, params);
        /* One step earlier, z is 0, from which the quick kernels and deep zoom start. */
        excess = programs.start && !strcmp(programs.start, "c") && is_polynomial(programs.step);
        programs.start = excess ? NULL : programs.start;
    }
    place_programs(reading, programs);
    return excess;
}
