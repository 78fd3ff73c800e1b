/* server/selftest/cases.h: the requests of cases.json, which between them reach every OpenCL
 * kernel. A new method, shader or channel is a row there. The tests also run each row a step at a
 * time on a simulated device, so its limit should be low. */
#pragma once
#include <jansson.h>

#include "render/plan.h"

/* An object of requests by name. A new reference, or NULL if memory ran out. */
json_t *selftest_cases(void);

/* The plan of one of them at this size. The caller owns one reference to *out. */
MUST_USE enum status selftest_plan(const json_t *fields, uint32_t width, uint32_t height,
                                   struct plan **out, struct error *err);
