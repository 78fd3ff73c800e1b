/* render/find/search.h: finds the lowest period in a view. */
#pragma once
#include "render/find/nucleus.h"

/* Fills a nucleus that nucleus_init() has made. Fails as find_miniature() does. */
MUST_USE enum status search_view(struct finder *finder, struct nucleus *nucleus, struct error *err);
