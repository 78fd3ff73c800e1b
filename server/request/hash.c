#include "server/request/hash.h"

#include <pthread.h>
#include <string.h>

#include <xxhash.h>

#include "server/request/fields.h"
#include "server/request/request.h"
#include "server/request/values.h"

static json_t *defaults;

static void resolve_defaults(void)
{
    struct request request;
    struct plan *plan = NULL;
    request_init(&request);
    if (request_plan(&request, NULL, &plan, &(struct error){0}) == STATUS_OK)
        defaults = request_resolved_json(&request, plan);
    plan_release(plan);
    /* What `auto` makes of these may change. */
    json_object_del(defaults, "iterations");
    json_object_del(defaults, "precision");
}

/* A sum, so that the order of the fields does not matter. */
uint64_t request_hash(const json_t *resolved)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, resolve_defaults);
    uint64_t sum = 0;
    for (const struct field *field = fields; field->name; field++) {
        json_t *value =
            field->flags & FIELD_DECIDES ? json_object_get(resolved, field->name) : NULL;
        if (!value || json_equal(value, json_object_get(defaults, field->name)))
            continue;
        char buffer[SCALAR_TEXT_SIZE];
        const char *text = scalar_text(value, buffer);
        if (text)
            sum += XXH3_64bits_withSeed(text, strlen(text),
                                        XXH3_64bits(field->name, strlen(field->name)));
    }
    return sum;
}

uint64_t request_text_hash(const char *resolved)
{
    json_t *request = json_loads(resolved, 0, NULL);
    uint64_t hash = request_hash(request);
    json_decref(request);
    return hash;
}
