#include "server/benchmark/side_by_side.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "render/util.h"
#include "server/benchmark/chart.h"

enum { MAX_ROWS = 1000, NAME_COLUMNS = 10 };

struct table {
    FILE *out;
    const json_t *rows[2];
    unsigned differing;
};

/* A file from another host may hold anything, so no control character reaches the terminal. JSON's
 * text is valid UTF-8. */
static void print_text(FILE *out, const char *text, int columns)
{
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        bool high_control = c[0] == 0xc2 && c[1] < 0xa0;
        columns -= (*c & 0xc0) != 0x80;
        fputc(*c < ' ' || *c == 0x7f || high_control ? '?' : *c, out);
        c += high_control;
    }
    fprintf(out, "%*s", MAX(columns, 0), "");
}

static bool agree(const json_t *a, const json_t *b, const char *name)
{
    return strcmp(text_of(a, name), text_of(b, name)) == 0;
}

/* The first row that has the same text as `like` in one member, or in two. */
static const json_t *find(const json_t *rows, const json_t *like, const char *name,
                          const char *other)
{
    const json_t *row;
    for (size_t i = 0; (row = json_array_get(rows, i)); i++)
        if (agree(row, like, name) && (!other || agree(row, like, other)))
            return row;
    return NULL;
}

static enum status check(const struct result *result, struct error *err)
{
    const json_t *rows = json_object_get(result->answer, "rows"), *row;
    const char *event = text_of(result->answer, "event");
    if (*event && strcmp(event, "done") != 0)
        return fail(err, STATUS_INVALID, NULL, "%.200s is of a benchmark that did not finish",
                    result->name);
    bool valid = strcmp(text_of(result->answer, "kind"), "standard") == 0 &&
                 json_array_size(rows) > 0 && json_array_size(rows) <= MAX_ROWS;
    for (size_t i = 0; valid && (row = json_array_get(rows, i)); i++)
        valid = *text_of(row, "scene") && *text_of(row, "engine") && *text_of(row, "checksum") &&
                number_of(row, "compute_ms") > 0;
    return valid ? STATUS_OK
                 : fail(err, STATUS_INVALID, NULL,
                        "%.200s is not a result of 'fractile bench standard'", result->name);
}

static void print_host(FILE *out, char letter, const json_t *answer)
{
    const json_t *rows = json_object_get(answer, "rows"), *row;
    fprintf(out, "%c: ", letter);
    print_text(out, text_of(answer, "host"), 0);
    fputs(", Fractile ", out);
    print_text(out, text_of(answer, "release"), 0);
    for (size_t i = 0; (row = json_array_get(rows, i)); i++) {
        if (find(rows, row, "engine", NULL) != row)
            continue;
        fputs("\n   ", out);
        print_text(out, text_of(row, "engine"), NAME_COLUMNS + 1);
        print_text(out, text_of(row, "device"), 0);
        if (number_of(row, "threads") > 1)
            fprintf(out, ", %.0f threads", number_of(row, "threads"));
    }
    fputc('\n', out);
}

static void print_names(FILE *out, const char *scene, const char *engine)
{
    print_text(out, scene, NAME_COLUMNS);
    fputc(' ', out);
    print_text(out, engine, NAME_COLUMNS);
}

static void print_figure(FILE *out, double value, int decimals)
{
    if (value > 0 && isfinite(value))
        fprintf(out, " %10.*f", decimals, value);
    else
        fprintf(out, " %10s", "-");
}

/* Either row may be NULL. The other is then held to any engine that the other host has. */
static void print_pair(struct table *table, const json_t *a, const json_t *b)
{
    const json_t *row = a ?: b;
    const json_t *rival = a && b ? b : find(table->rows[a != NULL], row, "scene", NULL);
    bool differs = rival && !agree(row, rival, "checksum");
    table->differing += differs;
    print_names(table->out, text_of(row, "scene"), text_of(row, "engine"));
    print_figure(table->out, number_of(a, "compute_ms"), 3);
    print_figure(table->out, number_of(b, "compute_ms"), 3);
    print_figure(table->out, number_of(a, "compute_ms") / number_of(b, "compute_ms"), 2);
    fprintf(table->out, "  %s\n", !rival ? "-" : differs ? "DIFFER" : "agree");
}

static void print_scene(struct table *table, const json_t *first)
{
    const json_t *row;
    for (size_t i = 0; (row = json_array_get(table->rows[0], i)); i++)
        if (agree(row, first, "scene"))
            print_pair(table, row, find(table->rows[1], row, "scene", "engine"));
    for (size_t i = 0; (row = json_array_get(table->rows[1], i)); i++)
        if (agree(row, first, "scene") && !find(table->rows[0], row, "scene", "engine"))
            print_pair(table, NULL, row);
}

/* The geometric mean of an engine's ratios, over the scenes that both hosts have. */
static void print_mean(const struct table *table, const json_t *first)
{
    const json_t *a, *b;
    double sum = 0, count = 0;
    for (size_t i = 0; (a = json_array_get(table->rows[0], i)); i++) {
        if (agree(a, first, "engine") && (b = find(table->rows[1], a, "scene", "engine"))) {
            sum += log(number_of(a, "compute_ms") / number_of(b, "compute_ms"));
            count++;
        }
    }
    if (count == 0)
        return;
    print_names(table->out, "mean", text_of(first, "engine"));
    fprintf(table->out, " %32.2f\n", exp(sum / count));
}

static void print_table(struct table *table)
{
    const json_t *row, *const *rows = table->rows;
    fputc('\n', table->out);
    print_names(table->out, "scene", "engine");
    fprintf(table->out, " %10s %10s %10s  checksums\n", "A ms", "B ms", "A / B");
    for (size_t host = 0; host < 2; host++)
        for (size_t i = 0; (row = json_array_get(rows[host], i)); i++)
            if ((find(rows[0], row, "scene", NULL) ?: find(rows[1], row, "scene", NULL)) == row)
                print_scene(table, row);
    for (size_t i = 0; (row = json_array_get(rows[0], i)); i++)
        if (find(rows[0], row, "engine", NULL) == row)
            print_mean(table, row);
    fputs("\nA ratio above 1 means that B is faster. The means are geometric.\n", table->out);
}

enum status side_by_side(FILE *out, const struct result results[2], struct error *err)
{
    const json_t *a = results[0].answer, *b = results[1].answer;
    TRY(check(&results[0], err));
    TRY(check(&results[1], err));
    if (number_of(a, "version") != number_of(b, "version"))
        return fail(err, STATUS_INVALID, NULL,
                    "these are versions %g and %g of the standard scenes: run one release on both "
                    "hosts",
                    number_of(a, "version"), number_of(b, "version"));
    print_host(out, 'A', a);
    print_host(out, 'B', b);
    struct table table = {out, .rows = {json_object_get(a, "rows"), json_object_get(b, "rows")}};
    print_table(&table);
    if (number_of(a, "render_version") != number_of(b, "render_version"))
        fputs("The two have different render_versions, so their checksums need not agree.\n", out);
    else if (table.differing)
        return fail(err, STATUS_FAILED, NULL,
                    "some checksums differ: run 'fractile selftest' on both hosts");
    return STATUS_OK;
}
