/* The limit that follows from the span is kept unless more than 1% of the probes escape after it.
 * Those that have not escaped are tried again at four times the limit, for as long as that frees
 * some. When it frees none, a few are tried at a far higher limit, since the counts of a picture
 * may all lie beyond a gap. That is cheap for samples in the set, which soon end in a cycle. */
#include "render/probe.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "render/method.h"
#include "render/precision.h"
#include "render/records.h"
#include "render/spread.h"
#include "render/util.h"

enum {
    SAMPLES_PER_PROBE = 256,
    LEAST_PROBES = 256,
    MOST_PROBES = 2048,
    CLOSE_PROBES = 4096, /* where the first are too few to tell which side of 1% a picture is */
    HISTOGRAM_PROBES = 8192,
    FEW_PROBES = BLOCK_ALIGN,
    GROWTH = 4,
    MOST_LEAP = 4096,
    REMEMBERED = 2048,
};

#define ALLOWED_SHARE 0.01
#define NEGLIGIBLE_SHARE 0.0025

enum stage { STAGE_CLIMB, STAGE_LEAP, STAGE_CONFIRM, STAGE_HISTOGRAM, STAGE_DONE };

struct answer {
    XXH128_hash_t key;
    uint64_t limit;
    bool exhausted, has_quantiles;
    uint64_t first_count;
    uint32_t quantiles[QUANTILES + 1];
};

struct probe {
    struct plan *plan;
    struct engine *cpu;
    bool reuse;
    enum stage stage;
    struct answer answer;
    uint64_t most;      /* the highest limit allowed */
    uint64_t reached;   /* the highest at which every probe has been tried */
    uint32_t probes;    /* how many there are */
    uint32_t unescaped; /* of them */

    /* A trial runs the first probes that have not escaped, up to `length` of them. */
    uint64_t limit;
    uint32_t length;
    struct plan *prepared; /* with that limit, if the method must prepare for it */
    struct task *task;
    struct task_totals totals;
    struct plan trial; /* a copy of `prepared` or of `plan`, which owns nothing */

    uint64_t counts[HISTOGRAM_PROBES]; /* of each probe, or 0 */
    int32_t columns[HISTOGRAM_PROBES], rows[HISTOGRAM_PROBES];
    union {
        uint64_t counts[HISTOGRAM_PROBES];
        double smooth[HISTOGRAM_PROBES];
    } out;
};

/* ---- Answers found lately ---- */

static pthread_mutex_t remembered_lock = PTHREAD_MUTEX_INITIALIZER;
static struct answer remembered[REMEMBERED];

static void recall(struct answer *answer)
{
    const struct answer *slot = &remembered[answer->key.high64 % REMEMBERED];
    pthread_mutex_lock(&remembered_lock);
    if (XXH128_isEqual(slot->key, answer->key))
        *answer = *slot;
    pthread_mutex_unlock(&remembered_lock);
}

static void remember(const struct answer *answer)
{
    pthread_mutex_lock(&remembered_lock);
    remembered[answer->key.high64 % REMEMBERED] = *answer;
    pthread_mutex_unlock(&remembered_lock);
}

/* ---- Trials ---- */

static uint64_t picture_samples(const struct probe *probe)
{
    return (uint64_t)probe->plan->f64.columns * (uint64_t)probe->plan->f64.rows;
}

static void choose_probes(struct probe *probe, uint64_t count)
{
    probe->probes = probe->unescaped = (uint32_t)MIN(count, picture_samples(probe));
    memset(probe->counts, 0, probe->probes * sizeof *probe->counts);
}

static void next_trial(struct probe *probe, enum stage stage, uint64_t limit)
{
    probe->stage = stage;
    probe->limit = MIN(limit, probe->most);
    probe->length = stage == STAGE_LEAP ? MIN(probe->unescaped, FEW_PROBES) : probe->unescaped;
}

/* Shortcuts change no count, so a probe takes them whatever the picture does. The last plan is held
 * until the next is made, so that they share what they can. */
static enum status prepare_trial(struct probe *probe, uint32_t budget_us, double *progress,
                                 struct error *err)
{
    const struct plan *last = probe->prepared;
    if (!last->method->prepare)
        return STATUS_OK;
    if (last->view.iterations != probe->limit || !last->f64.shortcuts) {
        struct view view = probe->plan->asked;
        view.iterations = probe->limit;
        view.shortcuts = true;
        view.color = NULL;
        struct plan *next = NULL;
        TRY(plan_create(&view, &next, err));
        plan_release(probe->prepared);
        probe->prepared = next;
    }
    const struct method *method = probe->prepared->method;
    return method->prepare ? method->prepare(probe->prepared, budget_us, progress, err) : STATUS_OK;
}

static enum status start_trial(struct probe *probe, struct error *err)
{
    struct plan *trial = memcpy(&probe->trial, probe->prepared, offsetof(struct plan, palette));
    trial->view.iterations = probe->limit;
    frames_set_limit(trial, probe->limit);
    trial->f32.shortcuts = trial->f64.shortcuts = true;
    TRY(records_parse(probe->stage == STAGE_HISTOGRAM ? "smooth" : "count", &trial->records, err));

    struct rect whole = {0, 0, (uint32_t)trial->f64.columns, (uint32_t)trial->f64.rows};
    uint32_t listed = 0;
    for (uint32_t i = 0; listed < probe->length; i++) {
        spread_place(whole, i, probe->probes, &probe->columns[listed], &probe->rows[listed]);
        listed += probe->counts[i] == 0;
    }
    for (; listed % BLOCK_ALIGN; listed++) {
        probe->columns[listed] = probe->columns[0];
        probe->rows[listed] = probe->rows[0];
    }
    struct task_params params = {
        .plan = trial,
        .rect = {0, 0, BLOCK_ALIGN, listed / BLOCK_ALIGN},
        .output = OUTPUT_RECORDS,
        .out = &probe->out,
        .stride_bytes = BLOCK_ALIGN * trial->records.bytes,
        .totals = &probe->totals,
        .columns = probe->columns,
        .rows = probe->rows,
    };
    return probe->cpu->ops->start(probe->cpu, &params, &probe->task, err);
}

static enum status run_trial(struct probe *probe, uint32_t budget_us, double *progress,
                             struct error *err)
{
    if (!probe->task) {
        TRY(prepare_trial(probe, budget_us, progress, err));
        TRY(start_trial(probe, err));
    }
    TRY(probe->cpu->ops->advance(probe->task, budget_us, err));
    probe->cpu->ops->finish(probe->task);
    probe->task = NULL;
    return STATUS_OK;
}

/* ---- The limit ---- */

/* Returns the highest count of the trial. */
static uint64_t take_counts(struct probe *probe)
{
    uint64_t highest = 0;
    for (uint32_t i = 0, taken = 0; taken < probe->length; i++) {
        if (probe->counts[i])
            continue;
        probe->counts[i] = probe->out.counts[taken++];
        probe->unescaped -= probe->counts[i] != 0;
        highest = MAX(highest, probe->counts[i]);
    }
    return highest;
}

static double share_above(const struct probe *probe, uint64_t limit)
{
    uint32_t above = 0;
    for (uint32_t i = 0; i < probe->probes; i++)
        above += probe->counts[i] > limit;
    return (double)above / probe->probes;
}

static void begin_histogram(struct probe *probe)
{
    const struct view *view = &probe->plan->view;
    bool wanted = view->palette_scale == PALETTE_HISTOGRAM && !view->color;
    choose_probes(probe, wanted ? HISTOGRAM_PROBES : 0);
    next_trial(probe, wanted && !probe->answer.has_quantiles ? STAGE_HISTOGRAM : STAGE_DONE,
               probe->answer.limit);
}

/* A raised limit is the first doubled, and twice what the probes need: they are few, and where one
 * tile's limit ends short of its neighbour's, a seam shows. */
static void choose_limit(struct probe *probe)
{
    uint64_t limit = probe->plan->view.iterations;
    double late = share_above(probe, limit);
    if (late > NEGLIGIBLE_SHARE && late < 3 * ALLOWED_SHARE &&
        probe->probes < MIN(CLOSE_PROBES, picture_samples(probe))) {
        choose_probes(probe, CLOSE_PROBES);
        next_trial(probe, STAGE_CONFIRM, probe->reached);
        return;
    }
    if (late > ALLOWED_SHARE)
        while (share_above(probe, limit / 2) > NEGLIGIBLE_SHARE)
            limit *= 2;
    probe->answer.limit = MIN(limit, probe->most);
    begin_histogram(probe);
}

/* Past the limit that the span gives, so far as it is likely to pay. A reference orbit may grow
 * with the limit, so a view that has one leaps only if it would be wholly black. */
static uint64_t leap_limit(const struct probe *probe)
{
    const struct plan *plan = probe->plan;
    long depth = MAX(0, -mpfr_get_exp(plan->geometry.span));
    if (plan->method->prepare && probe->unescaped < probe->probes)
        return 0;
    return plan->view.iterations * MIN(16U << MIN(depth / 4, 8), MOST_LEAP);
}

/* No higher limit can be tried. In a shallow view, samples that never escape are simply in the set.
 */
static void stop_short(struct probe *probe, bool still_escaping)
{
    bool blank = probe->unescaped == probe->probes && probe->plan->method->prepare;
    probe->answer.exhausted =
        (still_escaping || blank) && probe->unescaped > ALLOWED_SHARE * probe->probes;
    probe->most = probe->reached;
    choose_limit(probe);
}

static bool still_escaping(const struct probe *probe)
{
    return share_above(probe, probe->reached / GROWTH) > NEGLIGIBLE_SHARE;
}

static void judge_trial(struct probe *probe)
{
    uint64_t highest = take_counts(probe);
    if (probe->stage != STAGE_LEAP)
        probe->reached = probe->limit;
    if (probe->stage == STAGE_CONFIRM ||
        (probe->stage == STAGE_CLIMB && probe->unescaped <= NEGLIGIBLE_SHARE * probe->probes)) {
        choose_limit(probe);
        return;
    }
    if (probe->stage == STAGE_LEAP && highest)
        next_trial(probe, STAGE_CLIMB, highest * GROWTH);
    else if (probe->limit == probe->most)
        stop_short(probe, probe->stage == STAGE_CLIMB && still_escaping(probe));
    else if (probe->stage == STAGE_CLIMB && still_escaping(probe))
        next_trial(probe, STAGE_CLIMB, probe->limit * GROWTH);
    else if (probe->stage == STAGE_CLIMB && leap_limit(probe) > probe->limit)
        next_trial(probe, STAGE_LEAP, leap_limit(probe));
    else
        choose_limit(probe);
}

/* ---- The histogram ---- */

static int compare_doubles(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static void find_quantiles(struct probe *probe)
{
    double *smooth = probe->out.smooth;
    size_t escaped = 0;
    for (size_t i = 0; i < probe->length; i++)
        if (smooth[i] != 0)
            smooth[escaped++] = smooth[i];
    qsort(smooth, escaped, sizeof *smooth, compare_doubles);
    struct answer *answer = &probe->answer;
    answer->first_count = escaped ? (uint64_t)fmax(smooth[0], 0) : 0;
    for (size_t i = 0; escaped && i <= QUANTILES; i++) {
        float quantile =
            (float)(smooth[i * (escaped - 1) / QUANTILES] - (double)answer->first_count);
        memcpy(&answer->quantiles[i], &quantile, sizeof quantile);
    }
    answer->has_quantiles = true;
    probe->stage = STAGE_DONE;
}

/* ---- The whole ---- */

enum status probe_create(struct plan *plan, struct engine *cpu, bool reuse, struct probe **out,
                         struct error *err)
{
    struct probe *probe = malloc(sizeof *probe);
    if (!probe)
        return fail_memory(err);
    memset(probe, 0, offsetof(struct probe, trial));
    probe->plan = plan_retain(plan);
    probe->prepared = plan_retain(plan);
    probe->cpu = cpu;
    probe->reuse = reuse;
    uint64_t most = MIN(plan->view.most_iterations ?: UINT64_MAX,
                        precision_most_iterations(plan->view.precision));
    probe->most = plan->asked.iterations ?: MAX(most, plan->view.iterations);
    if (reuse) {
        probe->answer.key = plan_samples_key(plan);
        probe->answer.key.low64 += probe->most;
        recall(&probe->answer);
    }
    if (plan->asked.iterations)
        probe->answer.limit = plan->asked.iterations;
    if (probe->answer.limit) {
        begin_histogram(probe);
    } else {
        choose_probes(
            probe, MIN(MAX(picture_samples(probe) / SAMPLES_PER_PROBE, LEAST_PROBES), MOST_PROBES));
        next_trial(probe, STAGE_CLIMB, plan->view.iterations);
    }
    *out = probe;
    return STATUS_OK;
}

static enum status settle(struct probe *probe, struct plan **settled, struct error *err)
{
    const struct answer *answer = &probe->answer;
    if (probe->reuse)
        remember(answer);
    if (answer->limit == probe->plan->view.iterations && !answer->exhausted &&
        !answer->has_quantiles) {
        *settled = plan_retain(probe->plan);
        return STATUS_OK;
    }
    struct view view = probe->plan->asked;
    view.iterations = answer->limit;
    struct plan *plan = NULL;
    TRY(plan_create(&view, &plan, err));
    plan->provisional = false;
    plan->iterations_exhausted = answer->exhausted;
    plan->shading.first_count = (uint32_t)answer->first_count;
    plan->shading.rough_first_count = (float)answer->first_count;
    memcpy(plan->palette.quantiles, answer->quantiles, sizeof answer->quantiles);
    *settled = plan;
    return STATUS_OK;
}

enum status probe_advance(struct probe *probe, uint32_t budget_us, double *progress,
                          struct plan **settled, struct error *err)
{
    double end = now_ms() + budget_us / 1e3;
    while (probe->stage != STAGE_DONE) {
        enum status status = run_trial(probe, budget_us, progress, err);
        if (status == STATUS_TOO_LARGE && probe->reached && probe->stage < STAGE_CONFIRM)
            stop_short(probe, still_escaping(probe));
        else if (status != STATUS_OK)
            return status;
        else if (probe->stage == STAGE_HISTOGRAM)
            find_quantiles(probe);
        else
            judge_trial(probe);
        if (probe->stage != STAGE_DONE && now_ms() >= end)
            return STATUS_AGAIN;
    }
    return settle(probe, settled, err);
}

void probe_destroy(struct probe *probe)
{
    if (!probe)
        return;
    if (probe->task)
        probe->cpu->ops->finish(probe->task);
    plan_release(probe->prepared);
    plan_release(probe->plan);
    free(probe);
}
