#include "server/request/member.h"

enum status request_set_member(struct request *request, const json_t *body, const char *name,
                               struct error *err)
{
    const json_t *fields = json_object_get(body, name);
    if (!fields || json_is_null(fields))
        return STATUS_OK;
    if (!json_is_object(fields))
        return fail(err, STATUS_INVALID, name,
                    "%s must be an object of request fields, such as {\"iterations\": 1000}", name);
    return request_set_json(request, fields, NULL, err);
}
