#include "server/selftest/cases.h"

#include "render/embedded.h"
#include "server/request/request.h"

extern const struct embedded_file selftest_files[];

json_t *selftest_cases(void)
{
    return json_loads(embedded_find(selftest_files, "cases.json")->data, 0, NULL);
}

enum status selftest_plan(const json_t *fields, uint32_t width, uint32_t height, struct plan **out,
                          struct error *err)
{
    struct request request;
    request_init(&request);
    enum status status = request_set_json(&request, fields, NULL, err);
    request.view.width = width;
    request.view.height = height;
    if (status == STATUS_OK)
        status = plan_create(&request.view, out, err);
    request_free(&request);
    return status;
}
