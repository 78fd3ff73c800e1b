#include "render/error.h"

#include <stdarg.h>
#include <stdio.h>

enum status fail(struct error *err, enum status status, const char *field, const char *format, ...)
{
    struct error filled = {.status = status}; /* the arguments may point into *err */
    snprintf(filled.field, sizeof filled.field, "%s", field ? field : "");
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(filled.detail, sizeof filled.detail, format, arguments);
    va_end(arguments);
    *err = filled;
    return status;
}

enum status fail_memory(struct error *err)
{
    return fail(err, STATUS_FAILED, NULL, "out of memory");
}
