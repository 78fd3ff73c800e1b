/* server/locations/place.h: the request that a format writes, in terms that the formats share. */
#pragma once
#include "server/locations/reading.h"

enum { HEIGHT_BITS = 160 };

enum fold { FOLD_NONE, FOLD_ABSOLUTE, FOLD_CONJUGATE }; /* what happens to z before the power */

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

/* Sets a field to the whole number under `key`, which must be 1 to `most`. */
void place_count(struct reading *reading, const char *field, const char *key, double absent,
                 double most);

void place_escape_radius(struct reading *reading, double radius);

/* fold(z)^power + c. Call it after the height is known. */
void place_formula(struct reading *reading, enum fold fold, double power);
