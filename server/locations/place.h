/* server/locations/place.h: the request that a format writes, in terms that the formats share. */
#pragma once
#include "server/locations/reading.h"

enum { HEIGHT_BITS = 160, MAX_ESCAPE_RADIUS = 1000000 };

/* NULL leaves the field out. */
void place_text(struct reading *reading, const char *field, const char *text);

void place_number(struct reading *reading, const char *field, double value);

/* Sets a field to the text of a number, to every digit. */
void place_coordinate(struct reading *reading, const char *field, const struct setting *setting,
                      const char *text);

/* Sets a field to a number that was worked out. */
void place_decimal(struct reading *reading, const char *field, const mpfr_t value, size_t digits);

/* The view's height in the plane, which comes from `setting`. */
void place_height(struct reading *reading, const struct setting *setting, const mpfr_t height);

/* The height, as it is at zoom 1 divided by the zoom. */
void place_zoom(struct reading *reading, const struct setting *setting, const char *zoom,
                unsigned home_height);

void place_orientation(struct reading *reading, double rotate, bool flip);

/* The field of that name: a, b, c and d. */
void place_transform(struct reading *reading, const double matrix[4]);

/* A transform that makes the view 2^amount times as long, and as many times narrower, along the
 * direction `degrees`. */
void place_stretch(struct reading *reading, double amount, double degrees);

/* The cosine and sine. Right angles are exact. */
void turn_of(double degrees, double *x, double *y);

/* The centre, and a zoom at which 1 is a height of 4, as most programs have it. */
void place_view(struct reading *reading, const struct setting *re, const struct setting *im,
                const struct setting *zoom);

/* The picture's size, if the file has either key. */
void place_size(struct reading *reading, const char *width_key, double usual_width,
                const char *height_key, double usual_height);

void place_iterations(struct reading *reading, const char *key, double absent);

void place_escape_radius(struct reading *reading, double radius);

/* Our own fields, which a view that we saved keeps as JSON under `key`. */
void place_extras(struct reading *reading, const char *key);
