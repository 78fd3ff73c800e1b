#include "server/http/routes.h"

const struct route routes[] = {
    {0},
};
