/* render/error.h: how failure travels.
 *
 * Fallible functions return a status. On failure they fill *err, leave outputs untouched and hold
 * nothing. Whoever finds an error describes it; callers pass it up. They never log or exit. */
#pragma once

#define MUST_USE __attribute__((warn_unused_result))

enum status {
    STATUS_OK,
    STATUS_AGAIN,       /* no error: unfinished, call again */
    STATUS_WAIT,        /* no error: unfinished until another thread has done its part */
    STATUS_INVALID,     /* bad input */
    STATUS_NOT_FOUND,   /* no such tile or run */
    STATUS_CONFLICT,    /* the name is taken */
    STATUS_TOO_LARGE,   /* past a stated limit */
    STATUS_UNSUPPORTED, /* this host cannot do it */
    STATUS_BUSY,        /* the queue is full */
    STATUS_TIMEOUT,
    STATUS_CANCELLED,
    STATUS_FAILED, /* memory, a device, a file */
};

struct error {
    enum status status;
    char field[48];        /* the request field at fault, or empty */
    char detail[512];      /* what to change; may quote the user's bytes, valid UTF-8 or not */
    unsigned line, column; /* from 1, in a program or a file; 0 if there is none */
};

/* Fills *err and returns status. field may be NULL. */
__attribute__((format(printf, 4, 5))) enum status fail(struct error *err, enum status status,
                                                       const char *field, const char *format, ...);

enum status fail_memory(struct error *err);

/* Returns from the calling function unless the call gives STATUS_OK. */
#define TRY(call)                   \
    do {                            \
        enum status tried = (call); \
        if (tried != STATUS_OK)     \
            return tried;           \
    } while (0)
