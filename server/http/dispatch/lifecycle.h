/* server/http/dispatch/lifecycle.h: libmicrohttpd's calls, which take an exchange from its request
 * line to its last byte. The first argument of each is the struct http, and a `void **` is
 * where the library keeps our connection or exchange. */
#pragma once
#include <microhttpd.h>

void lifecycle_connection(void *http, struct MHD_Connection *mhd, void **pointer,
                          enum MHD_ConnectionNotificationCode code);

/* For each request, in order. */
void *lifecycle_open(void *pointer, const char *target, struct MHD_Connection *mhd);
enum MHD_Result lifecycle_advance(void *http, struct MHD_Connection *mhd, const char *path,
                                  const char *method, const char *version, const char *upload,
                                  size_t *upload_size, void **pointer);
void lifecycle_complete(void *http, struct MHD_Connection *mhd, void **exchange,
                        enum MHD_RequestTerminationCode code);
