/* render/opencl/task/layout.h: where each task of a batch has its part of the workspace. */
#pragma once
#include "kernels/opencl/contract.h"
#include "render/engine.h"
#include "render/method.h"
#include "render/opencl/task/workspace.h"

enum { BATCH_MAX_TASKS = 64 }; /* the bits of struct round's set */

/* A task, as its batch sees it. */
struct member {
    struct task_params params;
    struct block block;
    struct output_layout output;
    struct device_code code;         /* the method's */
    unsigned shader_bits;            /* the shader's number type */
    struct program *method, *shader; /* shader is NULL unless the output has colours */
};

/* Bytes of a buffer that belong to one task. */
struct extent {
    size_t start, size;
};

/* The workspace's host memory has copies of three of its buffers, one after the other. */
struct layout {
    size_t count;
    struct rectangle rectangles[BATCH_MAX_TASKS];
    /* What the host fetches of each task. The size is 0 if it is not wanted. */
    struct extent pixels[BATCH_MAX_TASKS], results[BATCH_MAX_TASKS];
    size_t host_pixels, host_results; /* where those copies start; that of the inputs is first */
    struct workspace_sizes sizes;
};

void layout_plan(const struct member *const *members, size_t count, struct layout *out);

/* Fills the host's copy of the inputs. */
void layout_write_inputs(const struct layout *layout, const struct member *const *members,
                         char *host);

/* Gives a task what has been fetched for it. */
void layout_read_output(const struct layout *layout, size_t index, const struct member *member,
                        char *host);
