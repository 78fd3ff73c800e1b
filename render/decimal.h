/* render/decimal.h: decimal text of any length, whatever the locale. */
#pragma once
#include <stdbool.h>
#include <stdio.h>

#include <mpfr.h>

#include "render/error.h"

enum { DECIMAL_MAX_EXPONENT = 1000000 }; /* of ten, either way */

/* Rounds text to out's precision. It takes a sign, digits with at most one point, and an exponent,
 * with spaces around them; U+2212 is a minus sign too. STATUS_INVALID names field and the cause. */
MUST_USE enum status decimal_parse(mpfr_t out, const char *text, const char *field,
                                   struct error *err);

/* The same for a double. A number that overflows, or underflows to 0, is refused. */
MUST_USE enum status decimal_to_double(double *out, const char *text, const char *field,
                                       struct error *err);

/* value to at most `digits` significant digits, without trailing zeros. The caller frees it;
 * NULL if memory ran out. */
char *decimal_format(const mpfr_t value, size_t digits);
