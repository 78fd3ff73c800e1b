#include "server/benchmark/chart.h"

#include <math.h>
#include <stdbool.h>

#include "render/util.h"
#include "server/xml.h"

enum {
    WIDTH = 960,
    HEIGHT = 540,
    TOP = 84,
    FOOT = 64,
    MARGIN = 24,
    LEGEND_WIDTH = 290,
    LEGEND_PITCH = 38,
    BAR_PITCH = 34, /* at least; many bars make the chart taller */
};

/* From the Okabe-Ito palette, which is made for readers who are colour-blind. */
static const char *const colours[] = {"#0072b2", "#d55e00", "#009e73",
                                      "#cc79a7", "#e69f00", "#56b4e9"};
#define FAINT "#667085"

const char *text_of(const json_t *object, const char *name)
{
    return json_string_value(json_object_get(object, name)) ?: "";
}

double number_of(const json_t *object, const char *name)
{
    return json_number_value(json_object_get(object, name));
}

static double fold(const json_t *rows, const char *name, double (*pick)(double, double))
{
    double value = number_of(json_array_get(rows, 0), name);
    for (size_t i = 1; i < json_array_size(rows); i++)
        value = pick(value, number_of(json_array_get(rows, i), name));
    return value;
}

double least_of(const json_t *rows, const char *name)
{
    return fold(rows, name, fmin);
}

double most_of(const json_t *rows, const char *name)
{
    return fold(rows, name, fmax);
}

static void write_text(FILE *out, double x, double y, const char *attributes, const char *text,
                       size_t most_bytes)
{
    fprintf(out, "<text x=\"%.1f\" y=\"%.1f\" %s>", x, y, attributes);
    xml_write_text(out, text, most_bytes);
    fputs("</text>\n", out);
}

static void write_rule(FILE *out, double x1, double y1, double x2, double y2,
                       const char *attributes)
{
    fprintf(out, "<line x1=\"%.1f\" y1=\"%.1f\" x2=\"%.1f\" y2=\"%.1f\" %s/>\n", x1, y1, x2, y2,
            attributes);
}

/* Axes. On a logarithmic one, positions are exponents. */

static double base_of(const struct axis *axis)
{
    return axis->scale == SCALE_DECADES ? 10 : axis->scale == SCALE_DOUBLINGS ? 2 : 0;
}

static double position_of(const struct axis *axis, double value)
{
    return base_of(axis) ? log2(fmax(value, 1e-6)) / log2(base_of(axis)) : value;
}

static double value_at(const struct axis *axis, double position)
{
    return base_of(axis) ? pow(base_of(axis), position) : position;
}

/* The distance between ticks: 1, 2 or 5 times a power of ten. */
static double tick_of(const struct axis *axis)
{
    double rough = fmax(axis->max - axis->min, 1e-6) / 8;
    if (base_of(axis) || (axis->scale == SCALE_WHOLE && rough < 2))
        return 1;
    double power = pow(10, floor(log10(rough)));
    return power * (rough <= 2 * power ? 2 : rough <= 5 * power ? 5 : 10);
}

static void round_out(struct axis *axis)
{
    if (axis->scale == SCALE_WHOLE)
        return;
    double tick = tick_of(axis);
    double first = floor(position_of(axis, axis->min) / tick);
    double last = fmax(ceil(position_of(axis, axis->max) / tick), first + 1);
    axis->min = value_at(axis, first * tick);
    axis->max = value_at(axis, last * tick);
}

static double fraction_along(const struct axis *axis, double value)
{
    double first = position_of(axis, axis->min);
    return (position_of(axis, value) - first) / (position_of(axis, axis->max) - first);
}

static double x_of(const struct chart *chart, double value)
{
    return chart->left +
           (chart->right - chart->left) * fraction_along(&chart->x, fmax(value, chart->x.min));
}

static double y_of(const struct chart *chart, double value)
{
    return chart->bottom - (chart->bottom - TOP) * fraction_along(&chart->y, value);
}

static void draw_tick(const struct chart *chart, bool across, double value)
{
    static const char grid[] = "stroke=\"#e4e7ec\"";
    char text[32];
    snprintf(text, sizeof text, "%g", value);
    if (across) {
        double x = x_of(chart, value);
        write_rule(chart->out, x, TOP, x, chart->bottom, grid);
        write_text(chart->out, x, chart->bottom + 20, "text-anchor=\"middle\"", text, sizeof text);
    } else {
        double y = y_of(chart, value);
        write_rule(chart->out, chart->left, y, chart->right, y, grid);
        write_text(chart->out, chart->left - 10, y + 4, "text-anchor=\"end\"", text, sizeof text);
    }
}

static void draw_axis(const struct chart *chart, const struct axis *axis)
{
    static const double SLACK = 1e-6;
    bool across = axis == &chart->x;
    double tick = tick_of(axis);
    long last = lround(floor(position_of(axis, axis->max) / tick + SLACK));
    for (long i = lround(ceil(position_of(axis, axis->min) / tick - SLACK)); i <= last; i++)
        draw_tick(chart, across, value_at(axis, (double)i * tick));
    if (across)
        write_text(chart->out, (chart->left + chart->right) / 2, chart->bottom + 44,
                   "text-anchor=\"middle\"", axis->name, CHART_NAME_BYTES);
    else
        write_text(chart->out, -(TOP + chart->bottom) / 2.0, MARGIN + 8,
                   "text-anchor=\"middle\" transform=\"rotate(-90)\"", axis->name,
                   CHART_NAME_BYTES);
}

static void draw_heading(const struct chart *chart)
{
    const json_t *answer = chart->answer, *request = json_object_get(answer, "request");
    char text[2048];
    int used;
    if (chart->subject)
        used = snprintf(text, sizeof text, "%s", chart->subject);
    else if (request)
        used = snprintf(text, sizeof text, "%.0f\u00d7%.0f pixels, %.0f iterations, %s",
                        number_of(request, "width"), number_of(request, "height"),
                        number_of(request, "iterations"), text_of(request, "precision"));
    else
        used = snprintf(text, sizeof text, "%.0f vectors", number_of(answer, "vectors"));
    snprintf(text + used, sizeof text - used, ": the median of %.0f on %s",
             number_of(answer, "repeats"), text_of(answer, "host"));
    fprintf(chart->out, "<title>%s</title>\n", chart->title);
    write_text(chart->out, MARGIN, 36, "font-size=\"20\" font-weight=\"600\"", chart->title, 80);
    write_text(chart->out, MARGIN, 58, "fill=\"" FAINT "\"", text, 130);
}

struct axis chart_time_axis(const json_t *rows)
{
    enum { FAR_APART = 50 };
    double least = least_of(rows, "compute_ms"), most = most_of(rows, "compute_ms");
    /* With room for a short bar, and for the text after a long one. */
    return most > FAR_APART * least ? (struct axis){"milliseconds, on a logarithmic scale",
                                                    least / 2, most * 2, SCALE_DECADES}
                                    : (struct axis){"milliseconds", 0, most * 1.1, SCALE_LINEAR};
}

void chart_begin(struct chart *chart)
{
    int height = MAX(HEIGHT, TOP + (int)chart->bars * BAR_PITCH + FOOT);
    chart->bottom = height - FOOT;
    fprintf(chart->out,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
            "viewBox=\"0 0 %d %d\" role=\"img\" font-family=\"system-ui, sans-serif\" "
            "font-size=\"13\" fill=\"#1d2939\">\n"
            "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
            WIDTH, height, WIDTH, height);
    draw_heading(chart);
    chart->left = chart->bars ? LEGEND_WIDTH : 84;
    chart->right = chart->bars ? WIDTH - 2 * MARGIN : WIDTH - LEGEND_WIDTH - MARGIN;
    round_out(&chart->x);
    draw_axis(chart, &chart->x);
    if (!chart->bars) {
        round_out(&chart->y);
        draw_axis(chart, &chart->y);
    }
}

void chart_end(struct chart *chart)
{
    fputs("</svg>\n", chart->out);
}

static void write_caption(FILE *out, double x, double y, const char *name, const char *note)
{
    write_text(out, x, y, "font-weight=\"600\"", name, CHART_NAME_BYTES);
    write_text(out, x, y + 15, "font-size=\"11\" fill=\"" FAINT "\"", note, CHART_NAME_BYTES);
}

void chart_begin_line(struct chart *chart, enum line_style style, const char *name,
                      const char *note)
{
    enum { ROOM = (HEIGHT - TOP) / LEGEND_PITCH };
    size_t index = chart->drawn++;
    const char *colour =
        style == LINE_DASHED ? FAINT : colours[chart->coloured++ % COUNT_OF(colours)];
    char stroke[128];
    snprintf(stroke, sizeof stroke, "stroke=\"%s\" stroke-width=\"2\"%s", colour,
             style == LINE_DASHED ? " stroke-dasharray=\"6 5\"" : "");
    if (index < ROOM) {
        double x = chart->right + MARGIN, y = TOP + 8 + (double)index * LEGEND_PITCH;
        write_rule(chart->out, x, y - 4, x + 18, y - 4, stroke);
        write_caption(chart->out, x + 26, y, name, note);
    }
    if (style == LINE_DOTS)
        fprintf(chart->out,
                "<marker id=\"dot%zu\" overflow=\"visible\"><circle r=\"1.75\" fill=\"%s\"/>"
                "</marker>\n<polyline style=\"marker: url(#dot%zu)\" ",
                index, colour, index);
    else
        fputs("<polyline ", chart->out);
    fprintf(chart->out, "fill=\"none\" %s points=\"", stroke);
}

void chart_point(struct chart *chart, double x, double y)
{
    fprintf(chart->out, "%.1f,%.1f ", x_of(chart, x), y_of(chart, y));
}

void chart_end_line(struct chart *chart)
{
    fputs("\"/>\n", chart->out);
}

static void write_box(FILE *out, double x, double y, double width, double height, size_t colour)
{
    fprintf(out, "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" fill=\"%s\"/>\n", x, y,
            width, height, colours[colour % COUNT_OF(colours)]);
}

void chart_bar(struct chart *chart, const char *name, const char *note, const double *parts,
               size_t count, double total)
{
    double pitch = (chart->bottom - TOP) / (double)chart->bars, half = fmin(pitch * 0.3, 16);
    double y = TOP + pitch * ((double)chart->drawn++ + 0.5), sum = 0;
    write_caption(chart->out, MARGIN, y - 3, name, note);
    for (size_t i = 0; i < count; i++) {
        write_box(chart->out, x_of(chart, sum), y - half, x_of(chart, parts[i]) - chart->left,
                  2 * half, chart->coloured + i);
        sum += parts[i];
    }
    double x = x_of(chart, total);
    write_rule(chart->out, x, y - half - 4, x, y + half + 4,
               "stroke=\"#1d2939\" stroke-width=\"2\"");
    char text[32];
    snprintf(text, sizeof text, "%g ms", total);
    write_text(chart->out, x_of(chart, fmax(sum, total)) + 8, y + 4, "", text, sizeof text);
}

void chart_name_parts(struct chart *chart, const char *const *names)
{
    enum { PITCH = 96, Y = 36 };
    int x = WIDTH - 5 * PITCH;
    for (size_t i = 0; names[i]; i++, x += PITCH) {
        write_box(chart->out, x, Y - 11, 12, 12, i);
        write_text(chart->out, x + 18, Y, "", names[i], CHART_NAME_BYTES);
    }
    write_rule(chart->out, x + 10, Y - 13, x + 10, Y + 3, "stroke=\"#1d2939\" stroke-width=\"2\"");
    write_text(chart->out, x + 18, Y, "", "wall time", CHART_NAME_BYTES);
}
