/* server/locations/formats.h: the kinds of file. Each is defined in formats/. */
#pragma once
#include "server/locations/reading.h"

struct saved_view;

/* `text` ends with a NUL, its lines end with \n alone, and read() may write to it. */
struct location_format {
    const char *name;
    char comment;                         /* starts one that runs to the end of the line, or is 0 */
    bool needs_lines;                     /* a line end separates its settings */
    bool (*recognises)(const char *text); /* by something that no other format has */
    void (*read)(struct reading *reading, char *text);

    /* Both NULL unless a view can be saved in it. */
    const char *ending;
    enum status (*write)(FILE *file, const struct saved_view *saved, struct error *err);
};

/* Ended by NULL. The first to recognise a text reads it. */
extern const struct location_format *const location_formats[];
