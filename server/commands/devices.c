#include "server/devices.h"
#include "server/commands/commands.h"
#include "server/flags.h"
#include "server/request/values.h"

static const char *text_of(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static void print_table(const json_t *description)
{
    const json_t *devices = json_object_get(description, "devices");
    printf("%-10s %-11s %5s  %-3s  %s\n", "ENGINE", "KIND", "UNITS", "F64", "NAME");
    for (size_t i = 0; i < json_array_size(devices); i++) {
        const json_t *device = json_array_get(devices, i);
        printf("%-10s %-11s %5d  %-3s  %s (%s)\n", text_of(device, "id"), text_of(device, "kind"),
               (int)json_integer_value(json_object_get(device, "compute_units")),
               json_is_true(json_object_get(device, "f64")) ? "yes" : "no", text_of(device, "name"),
               text_of(device, "driver"));
        const json_t *flaws = json_object_get(device, "flaws");
        for (size_t j = 0; j < json_array_size(flaws); j++)
            printf("%-10s flaw: %s\n", "", json_string_value(json_array_get(flaws, j)));
    }
    if (text_of(description, "no_opencl_reason"))
        printf("No OpenCL device: %s\n", text_of(description, "no_opencl_reason"));
}

static enum status list_devices(int argc, char **argv, struct error *err)
{
    struct flag flags[] = {{"json", .is_switch = true, .value = "false"}, {0}};
    bool json;
    TRY(flags_parse(argc, argv, flags, NULL, err));
    TRY(parse_bool(flags[0].value, "json", &json, err));
    struct service service = {.host = machine_name()};
    TRY(manager_create(&(struct manager_options){0}, &service.manager, err));
    struct engine *engine;
    for (size_t i = 0; (engine = manager_engine(service.manager, i)); i++)
        device_await_test(engine);
    json_t *description = devices_json(&service);
    manager_destroy(service.manager);
    if (!description)
        return fail_memory(err);

    if (json) {
        json_dumpf(description, stdout, JSON_INDENT(2));
        putchar('\n');
    } else {
        print_table(description);
    }
    json_decref(description);
    return STATUS_OK;
}

const struct command devices_command = {
    .name = "devices",
    .arguments = "[--json]",
    .summary = "List this machine's engines.",
    .run = list_devices,
};
