/* server/request/parameters.h: the members of an object of parameters, such as a query's or a
 * body's. A number may come as text. Each function leaves *out as it is unless the member is given.
 */
#pragma once
#include "server/request/values.h"

/* The query's members and then the body's, as a new reference. NULL if memory ran out. */
json_t *parameters_merge(json_t *query, json_t *body);

/* The text lies in the object or in the buffer. */
MUST_USE enum status parameter_text(const json_t *object, const char *name,
                                    char buffer[SCALAR_TEXT_SIZE], const char **out,
                                    struct error *err);

MUST_USE enum status parameter_integer(const json_t *object, const char *name, uint64_t min,
                                       uint64_t max, uint64_t *out, struct error *err);
MUST_USE enum status parameter_real(const json_t *object, const char *name, double min, double max,
                                    double *out, struct error *err);
MUST_USE enum status parameter_bool(const json_t *object, const char *name, bool *out,
                                    struct error *err);
MUST_USE enum status parameter_choice(const json_t *object, const char *name,
                                      const char *const *choices, unsigned *out, struct error *err);

/* The same whatever the order of an object's members, and whether or not a number is quoted. */
uint64_t parameters_digest(json_t *value, uint64_t seed);
