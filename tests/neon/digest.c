/* Prints a checksum of each of many pictures, which must be the same on every CPU. */
#include <inttypes.h>

#include "render/cpu/engine.h"
#include "tests/support/random_view.h"

static void print_digest(struct engine *cpu, const char *name, const struct view *view)
{
    struct plan *plan = must_plan(view);
    printf("%s", name);
    for (enum output output = OUTPUT_PIXELS; output <= OUTPUT_COUNTS; output++) {
        size_t words = output_words(plan, output);
        uint32_t *out = malloc(words * sizeof *out);
        uint64_t digest = render_into(cpu, plan, output, 1000, out);
        for (size_t i = 0; i < words; i++)
            digest = random_next(&(uint64_t){digest ^ out[i]});
        printf(" %016" PRIx64, digest);
        free(out);
    }
    printf("\n");
    plan_release(plan);
}

int main(void)
{
    static const char *const formulas[] = {"z^3 + c", "sin(z) * c + 1/(z + 2)", "exp(z) + log(c)"};
    enum isa isa = ISA_SCALAR;
    struct error err;
    if (cpu_isa(&isa, &err))
        fail_msg("%s", err.detail);
    fprintf(stderr, "%s\n", isa_names[isa]);
    struct engine *cpu = cpu_engine_create(isa, 1);

    uint64_t seed = 30;
    for (int i = 0; i < 200; i++) {
        struct view_texts texts;
        struct view view = random_view(&seed, &texts);
        view.iterations = MIN(view.iterations, 300);
        if (i % 10 == 0)
            view.precision = i % 20 ? PRECISION_DEEP32 : PRECISION_DEEP;
        if (i % 10 == 1) {
            view.formula = PICK(&seed, formulas);
            view.iterations = MIN(view.iterations, 20);
        }
        if (i % 10 == 2)
            view.color = "hsv(smooth / 20, abs(sin(re(z))), if escaped then 1 else abs(c))";
        print_digest(cpu, view.formula, &view);
    }
    for (const struct scene *scene = scenes(); scene->name; scene++) {
        struct view view = scene->view;
        view.width = view.height = 24;
        if (view.iterations < 100000)
            print_digest(cpu, scene->name, &view);
    }
    cpu->ops->destroy(cpu);
}
