/* server/benchmark/chart.h: a benchmark's answer as an SVG of lines or of bars. */
#pragma once
#include <jansson.h>
#include <stdio.h>

enum scale { SCALE_LINEAR, SCALE_WHOLE, SCALE_DOUBLINGS, SCALE_DECADES };

struct axis {
    const char *name;
    double min, max; /* chart_begin() widens them to round numbers */
    enum scale scale;
};

enum { CHART_NAME_BYTES = 38 }; /* as much of a name or a note as fits */

enum line_style { LINE_PLAIN, LINE_DOTS, LINE_DASHED };

struct chart {
    FILE *out;
    const char *title;
    const char *subject;  /* of the subtitle; NULL: the answer's request or vectors */
    const json_t *answer; /* which the subtitle describes */
    struct axis x, y;
    size_t bars; /* if not 0, so many bars take the place of the y axis */

    size_t drawn;    /* lines or bars, so far */
    size_t coloured; /* the next line's colour, or that of a bar's first part */
    double left, right, bottom;
};

/* For bars of the rows' compute_ms. It is logarithmic if they are far apart. */
struct axis chart_time_axis(const json_t *rows);

void chart_begin(struct chart *chart);
void chart_end(struct chart *chart);

/* The name and the note go in the legend. All text is UTF-8. */
void chart_begin_line(struct chart *chart, enum line_style style, const char *name,
                      const char *note);
void chart_point(struct chart *chart, double x, double y);
void chart_end_line(struct chart *chart);

/* Parts end to end, and a mark at the total, which is less than their sum if they overlap. */
void chart_bar(struct chart *chart, const char *name, const char *note, const double *parts,
               size_t count, double total);
void chart_name_parts(struct chart *chart, const char *const *names);

/* A member of an object: "" or 0 if there is none. */
const char *text_of(const json_t *object, const char *name);
double number_of(const json_t *object, const char *name);

/* Of one member, over an array of objects. */
double least_of(const json_t *rows, const char *name);
double most_of(const json_t *rows, const char *name);
