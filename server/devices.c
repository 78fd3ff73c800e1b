#include "server/devices.h"

#include <sys/utsname.h>
#include <unistd.h>

#include "render/util.h"
#include "server/record.h"
#include "server/request/values.h"

enum status device_flaws(struct engine *engine, struct flaw_list *flaws, struct error *err)
{
    *flaws = (struct flaw_list){0};
    return engine->kind == ENGINE_CPU ? STATUS_OK : opencl_flaws(engine, flaws, err);
}

void devices_begin_tests(const struct manager *manager)
{
    struct engine *engine;
    for (size_t i = 0; (engine = manager_engine(manager, i)); i++)
        if (engine->kind != ENGINE_OPENCL_CPU)
            device_flaws(engine, &(struct flaw_list){0}, &(struct error){0});
}

void device_await_test(struct engine *engine)
{
    while (device_flaws(engine, &(struct flaw_list){0}, &(struct error){0}) == STATUS_WAIT)
        usleep(2000);
}

/* Being unable to take the test is a flaw too. */
static json_t *flaws_json(struct engine *engine)
{
    struct flaw_list flaws;
    struct error err;
    enum status status = device_flaws(engine, &flaws, &err);
    if (status != STATUS_OK)
        return status == STATUS_WAIT ? json_null() : json_pack("[o]", json_text(err.detail));
    json_t *texts = json_array();
    for (unsigned i = 0; i < flaws.count; i++)
        json_array_append_new(texts, json_string(flaws.texts[i]));
    return texts;
}

static json_t *engine_json(struct engine *engine, bool set_aside)
{
    static const char *const kinds[] = {
        [ENGINE_CPU] = "cpu",
        [ENGINE_OPENCL_CPU] = "opencl_cpu",
        [ENGINE_GPU] = "gpu",
        [ENGINE_ACCELERATOR] = "accelerator",
    };
    const struct member members[] = {
        {"id", json_string(engine->id)},
        {"kind", json_string(kinds[engine->kind])},
        {"name", json_text(engine->name)},
        {"vendor", json_text(engine->vendor)},
        {"driver", json_text(engine->driver)},
        {"compute_units", json_integer(engine->compute_units)},
        {"clock_mhz", json_integer(engine->clock_mhz)},
        {"memory_bytes", json_integer((json_int_t)engine->memory_bytes)},
        {"f64", json_boolean(engine->f64)},
        {"flaws", flaws_json(engine)},
        {"set_aside", json_boolean(set_aside)},
    };
    return json_members(members, COUNT_OF(members));
}

json_t *devices_json(const struct service *service)
{
    struct manager_state state = manager_state(service->manager);
    json_t *devices = json_array();
    struct engine *engine;
    for (size_t i = 0; (engine = manager_engine(service->manager, i)); i++) {
        if (json_array_append_new(devices, engine_json(engine, state.set_aside[i]))) {
            json_decref(devices);
            return NULL;
        }
    }
    const struct member members[] = {
        {"host", json_text(service->host)},
        {"fingerprint", json_hash(manager_fingerprint(service->manager))},
        {"version", json_string(FRACTILE_VERSION)},
        {"render_version", json_integer(RENDER_VERSION)},
        {"threads", json_integer(manager_engine(service->manager, 0)->workers)},
        {"devices", devices},
        {"no_opencl_reason", json_text(manager_opencl_absence(service->manager))},
    };
    return json_members(members, COUNT_OF(members));
}

const char *machine_name(void)
{
    static struct utsname system;
    uname(&system);
    return system.nodename;
}
