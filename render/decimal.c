#include "render/decimal.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define MINUS_SIGN "\xe2\x88\x92"
#define NO_BREAK_SPACE "\xc2\xa0"

static bool skip(const char **text, const char *prefix)
{
    size_t length = strlen(prefix);
    if (strncmp(*text, prefix, length) != 0)
        return false;
    *text += length;
    return true;
}

static void skip_spaces(const char **text)
{
    do
        *text += strspn(*text, " \t\r\n");
    while (skip(text, NO_BREAK_SPACE));
}

static void copy_sign(const char **text, char **to)
{
    if (skip(text, "-") || skip(text, MINUS_SIGN))
        *(*to)++ = '-';
    else if (!skip(text, "+"))
        skip(text, " "); /* what a query string makes of a plus */
}

static size_t copy_digits(const char **text, char **to)
{
    size_t count = strspn(*text, DIGITS);
    *to = mempcpy(*to, *text, count);
    *text += count;
    return count;
}

/* Copies text to `to` in the one form that we mean MPFR to read, which alone would also take "inf",
 * "1@5" and the locale's decimal comma. Returns false if it is no number. */
static bool normalise(const char *text, char *to)
{
    skip_spaces(&text);
    copy_sign(&text, &to);
    size_t digits = copy_digits(&text, &to);
    if (skip(&text, ".")) {
        *to++ = '.';
        digits += copy_digits(&text, &to);
    }
    if (digits && (skip(&text, "e") || skip(&text, "E"))) {
        *to++ = 'e';
        copy_sign(&text, &to);
        digits = copy_digits(&text, &to);
    }
    *to = '\0';
    skip_spaces(&text);
    return digits && !*text;
}

static bool is_zero(const char *number)
{
    return strcspn(number, "123456789") >= strcspn(number, "e");
}

static bool exponent_in_range(const mpfr_t value)
{
    return mpfr_regular_p(value) &&
           fabs((double)mpfr_get_exp(value)) * M_LN2 / M_LN10 <= DECIMAL_MAX_EXPONENT;
}

enum status decimal_parse(mpfr_t out, const char *text, const char *field, struct error *err)
{
    char *number = malloc(strlen(text) + 1);
    if (!number)
        return fail_memory(err);
    const char *name = field ? field : "the value";
    const char *more = strnlen(text, 41) > 40 ? "..." : "";
    enum status status = STATUS_OK;
    if (!normalise(text, number)) {
        status =
            fail(err, STATUS_INVALID, field,
                 "%s must be a decimal number such as -0.75 or 2.5e-10, not \"%.40s%s\"%s", name,
                 text, more, strchr(text, ',') ? ": write a decimal point, and no commas" : "");
    } else if (is_zero(number)) {
        mpfr_set_zero(out, 1);
    } else {
        mpfr_set_str(out, number, 10, MPFR_RNDN);
        if (!exponent_in_range(out))
            status = fail(err, STATUS_INVALID, field, "%s must have an exponent between -%d and %d",
                          name, DECIMAL_MAX_EXPONENT, DECIMAL_MAX_EXPONENT);
    }
    free(number);
    return status;
}

enum status decimal_to_double(double *out, const char *text, const char *field, struct error *err)
{
    MPFR_DECL_INIT(value, DBL_MANT_DIG);
    TRY(decimal_parse(value, text, field, err));
    double rounded = mpfr_get_d(value, MPFR_RNDN);
    if (isinf(rounded) || (rounded == 0 && !mpfr_zero_p(value)))
        return fail(err, STATUS_INVALID, field, "%s is too %s: \"%.40s\"",
                    field ? field : "the value", rounded == 0 ? "near zero" : "large", text);
    *out = rounded;
    return STATUS_OK;
}

char *decimal_format(const mpfr_t value, size_t digits)
{
    if (mpfr_zero_p(value))
        return strdup("0");
    mpfr_exp_t point = 0; /* the value is 0.DIGITS times 10^point */
    char *raw = mpfr_get_str(NULL, &point, 10, digits, value, MPFR_RNDN);
    const char *sign = raw[0] == '-' ? "-" : "";
    const char *all = raw + strlen(sign);
    int length = (int)strlen(all);
    while (length > 1 && all[length - 1] == '0')
        length--;

    static const char zeros[] = "000000000000000";
    int whole = (int)point;
    char *text = NULL;
    int written = 0;
    if (point < -5 || point > 15)
        written = asprintf(&text, "%s%c%s%.*se%ld", sign, all[0], length > 1 ? "." : "", length - 1,
                           all + 1, (long)point - 1);
    else if (point <= 0)
        written = asprintf(&text, "%s0.%.*s%.*s", sign, -whole, zeros, length, all);
    else if (length <= whole)
        written = asprintf(&text, "%s%.*s%.*s", sign, length, all, whole - length, zeros);
    else
        written = asprintf(&text, "%s%.*s.%.*s", sign, whole, all, length - whole, all + whole);
    mpfr_free_str(raw);
    return written < 0 ? NULL : text;
}
