/* render/opencl/task/tables.h: a method's tables in device memory. Those with a key, such as a
 * reference orbit's, are uploaded once for all the tasks that share them. */
#pragma once
#include "render/method.h"
#include "render/opencl/device/device.h"

/* NULL if memory ran out. */
struct table_cache *table_cache_create(const struct context *context);

/* Destroying NULL does nothing. */
void table_cache_destroy(struct table_cache *cache);

/* Any thread. tables comes zeroed. The caller releases each one, after a failure too.
 * STATUS_UNSUPPORTED: they are too large for the device. */
MUST_USE enum status tables_upload(struct table_cache *cache, const struct device_code *code,
                                   cl_mem tables[DEVICE_MAX_TABLES], struct error *err);
