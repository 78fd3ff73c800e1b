/* Decimal text: what is read agrees with strtod(), and survives being written out. */
#include "render/decimal.h"
#include "tests/fuzz/fuzz.h"

#include <math.h>

static void check_round_trip(const mpfr_t value)
{
    MPFR_DECL_INIT(again, 200);
    struct error err;
    char *text = decimal_format(value, mpfr_get_str_ndigits(10, mpfr_get_prec(value)));
    REQUIRE(text && decimal_parse(again, text, "re", &err) == STATUS_OK);
    REQUIRE(mpfr_equal_p(value, again));
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = input_text(data, size), *end;
    struct error err;
    MPFR_DECL_INIT(value, 200);
    if (accepted(decimal_parse(value, text, "re", &err), &err))
        check_round_trip(value);

    double ours = 0, libc = strtod(text, &end);
    bool read = accepted(decimal_to_double(&ours, text, "rotate", &err), &err);
    bool plain = !*end && !text[strspn(text, "0123456789+-.eE")];
    if (plain && isnormal(libc))
        REQUIRE(read && ours == libc);
    free(text);
    return 0;
}
