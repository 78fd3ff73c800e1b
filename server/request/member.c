#include "server/request/member.h"

#include "server/request/fields.h"
#include "server/request/values.h"

enum status check_outer_keys(const json_t *body, const char *const *names, struct error *err)
{
    enum status status = check_keys(body, names, err);
    const struct field *field = status == STATUS_OK ? NULL : field_find(err->field);
    if (field)
        fail(err, status, field->name,
             "%s belongs inside \"request\": {\"request\": {\"%s\": ...}}", field->name,
             field->name);
    return status;
}

enum status request_set_member(struct request *request, const json_t *body, const char *name,
                               struct error *err)
{
    const json_t *member = json_object_get(body, name);
    if (!member || json_is_null(member))
        return STATUS_OK;
    if (!json_is_object(member))
        return fail(err, STATUS_INVALID, name,
                    "%s must be an object of request fields, such as {\"iterations\": 1000}", name);
    return request_set_json(request, member, NULL, err);
}
