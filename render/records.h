/* render/records.h: which members a sample's record has. */
#pragma once
#include "kernels/cpu/records.h"
#include "render/error.h"

extern const struct member_type {
    const char *name, *numpy_type;
    size_t bytes;
    unsigned channels;
} member_types[MEMBER_COUNT];

/* text is such as "count,smooth". */
MUST_USE enum status records_parse(const char *text, struct record_layout *out, struct error *err);
