/* server/kinds/kinds.h: the kinds of run that have a thread of their own. A new one is a file
 * here and a row in kinds.c, and a route or a command names it. */
#pragma once
#include "server/runs/work.h"

extern const struct run_kind benchmark_kind, compare_kind, video_kind, find_kind;
extern const struct run_kind formula_check_kind, orbit_kind, save_kind; /* which leave no record */

#define SAVE_NAME "file" /* the parameter whose ending gives save_kind its format */

extern const struct run_kind render_kind; /* only for a picture that is stored */

/* The second is for the command alone, since its parameter `folder` says where to write. */
extern const struct run_kind pyramid_kind, pyramid_folder_kind;

/* The kind that can be a job under this name, or NULL. */
const struct run_kind *run_kind_named(const char *name);

/* The name of each kind that a record may have. NULL past the last. */
const char *run_kind_name(size_t index);

extern const char *const pyramid_archive_names[]; /* NULL ends it */
