/* server/devices.h: this host's engines, as /v1/devices and `fractile devices` give them. */
#pragma once
#include <jansson.h>

#include "server/service.h"

/* A new reference, or NULL if memory ran out. */
json_t *devices_json(const struct service *service);

/* The machine's name, in static memory. Call it before any thread starts. */
const char *machine_name(void);
