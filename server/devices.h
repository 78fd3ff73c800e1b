/* server/devices.h: this host's engines, as /v1/devices and `fractile devices` give them. */
#pragma once
#include <jansson.h>

#include "render/opencl/once.h"
#include "server/service.h"

/* As opencl_flaws(), for any engine. *flaws is empty unless it gives STATUS_OK. */
enum status device_flaws(struct engine *engine, struct flaw_list *flaws, struct error *err);

/* Starts each device's test of known answers, but for those that would take the CPU's time. */
void devices_begin_tests(const struct manager *manager);
void device_await_test(struct engine *engine);

/* Starts any test that has not begun. A new reference, or NULL if memory ran out. */
json_t *devices_json(const struct service *service);

/* The machine's name, in static memory. Call it before any thread starts. */
const char *machine_name(void);
