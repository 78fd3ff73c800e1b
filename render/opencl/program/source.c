#include "render/opencl/program/source.h"

#include <stdlib.h>

#include "render/embedded.h"
#include "render/memstream.h"
#include "render/util.h"

extern const struct embedded_file kernel_files[];

static const char *const prelude[] = {
    "kernels/dialect.h",        "kernels/estimates.h", "kernels/opencl/division.h",
    "kernels/frame.h",          "kernels/step.h",      "kernels/sampler.h",
    "kernels/channels.h",       "kernels/result.h",    "kernels/shading.h",
    "kernels/opencl/contract.h"};
static const char *const shader_prelude[] = {"kernels/measures.h", "kernels/lighting.h",
                                             "kernels/resolve.h"};

struct recipe method_recipe(const struct plan *plan, unsigned channels)
{
    struct recipe recipe = {.math = plan->view.math};
    plan->method->device_code(plan, channels, &recipe.code);
    return recipe;
}

struct recipe shader_recipe(const struct plan *plan)
{
    struct recipe recipe = {.shader = true, .math = plan->view.math};
    plan->shader->device_code(plan, &recipe.code);
    recipe.exposes_f32 = recipe.code.generated != NULL;
    return recipe;
}

struct recipe base_recipe(bool f64)
{
    return (struct recipe){
        .code = {.real_bits = f64 ? 64 : 32,
                 .files = {"kernels/opencl/known_answer.h", "kernels/opencl/tally.cl"}}};
}

static size_t file_count(const struct device_code *code)
{
    size_t count = 0;
    while (count < DEVICE_MAX_FILES && code->files[count])
        count++;
    return count;
}

static XXH128_hash_t hash_text(const char *text)
{
    return XXH3_128bits(text, text ? strlen(text) : 0);
}

XXH128_hash_t recipe_key(const struct recipe *recipe)
{
    const struct device_code *code = &recipe->code;
    XXH128_hash_t parts[4 + DEVICE_MAX_FILES] = {{code->real_bits, recipe->shader},
                                                 hash_text(recipe_options(recipe)),
                                                 hash_text(code->defines),
                                                 hash_text(code->generated)};
    for (size_t i = 0; i < file_count(code); i++)
        parts[4 + i] = hash_text(code->files[i]);
    return XXH3_128bits(parts, sizeof parts);
}

/* #line makes a build log name the file. */
static enum status paste_file(FILE *out, const char *name, struct error *err)
{
    const struct embedded_file *file = embedded_find(kernel_files, name);
    if (!file)
        return fail(err, STATUS_FAILED, NULL, "there is no kernel file %s", name);
    fprintf(out, "\n#line 1 \"%s\"\n%s", name, file->data);
    return STATUS_OK;
}

static enum status paste_all(FILE *out, const struct recipe *recipe, struct error *err)
{
    const struct device_code *code = &recipe->code;
    fprintf(out, "#define REAL_BITS %u\n%s\n", code->real_bits, code->defines);
    for (size_t i = 0; i < COUNT_OF(prelude); i++)
        TRY(paste_file(out, prelude[i], err));
    for (size_t i = 0; recipe->shader && i < COUNT_OF(shader_prelude); i++)
        TRY(paste_file(out, shader_prelude[i], err));

    size_t count = file_count(code);
    for (size_t i = 0; i + 1 < count; i++)
        TRY(paste_file(out, code->files[i], err));
    if (code->generated)
        fprintf(out, "\n#line 1 \"generated\"\n%s", code->generated);
    if (count)
        TRY(paste_file(out, code->files[count - 1], err));

    return recipe->shader ? paste_file(out, "kernels/opencl/shade.cl", err) : STATUS_OK;
}

enum status recipe_source(const struct recipe *recipe, char **out, struct error *err)
{
    struct memstream memory;
    FILE *stream = memstream_open(&memory);
    if (!stream)
        return fail_memory(err);
    enum status status = paste_all(stream, recipe, err);
    char *text = memstream_close(&memory, status == STATUS_OK);
    TRY(status);
    if (!text)
        return fail_memory(err);
    *out = text;
    return STATUS_OK;
}

/* Relaxed math stops short of two options. -cl-finite-math-only would let a NaN stay inside for
 * ever, and -cl-unsafe-math-optimizations would cancel the low parts of split constants. */
const char *recipe_options(const struct recipe *recipe)
{
#define ALWAYS "-cl-std=CL1.2 -w"
#define RELAXED ALWAYS " -cl-mad-enable -cl-no-signed-zeros"
#define FLUSH " -cl-denorms-are-zero"
#define DIVIDE_BY_FMA ALWAYS " -DFMA_DIVISION"
#define DIVIDE_EXACTLY ALWAYS " -cl-fp32-correctly-rounded-divide-sqrt"
    if (recipe->math == MATH_RELAXED)
        return recipe->code.real_bits == 32 ? RELAXED FLUSH : RELAXED;
    if (recipe->code.flushes)
        return recipe->fma_division ? DIVIDE_BY_FMA FLUSH : DIVIDE_EXACTLY FLUSH;
    return recipe->fma_division ? DIVIDE_BY_FMA : DIVIDE_EXACTLY;
}
