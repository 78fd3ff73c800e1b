#include "server/devices.h"

#include <sys/utsname.h>

#include "render/util.h"
#include "server/record.h"
#include "server/request/values.h"

static json_t *engine_json(const struct engine *engine, bool set_aside)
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
        {"set_aside", json_boolean(set_aside)},
    };
    return json_members(members, COUNT_OF(members));
}

json_t *devices_json(const struct service *service)
{
    struct manager_state state = manager_state(service->manager);
    json_t *devices = json_array();
    const struct engine *engine;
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
