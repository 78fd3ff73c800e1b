/* server/request/member.h: a request that is one member of a larger body. */
#pragma once
#include "server/request/request.h"

/* As check_keys(), but says where a request's field belongs. */
MUST_USE enum status check_outer_keys(const json_t *body, const char *const *names,
                                      struct error *err);

/* Sets the fields in body[name], which may be absent or null. */
MUST_USE enum status request_set_member(struct request *request, const json_t *body,
                                        const char *name, struct error *err);
