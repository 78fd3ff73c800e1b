#include "server/locations/formats.h"

extern const struct location_format json_format, f3_format, deepdrill_format, rust_fractal_format,
    xpf_format, ugr_format, par_format, kfr_format, map_format;

const struct location_format *const location_formats[] = {
    &json_format, &f3_format,  &deepdrill_format, &rust_fractal_format, &xpf_format,
    &ugr_format,  &par_format, &kfr_format,       &map_format,          NULL,
};
