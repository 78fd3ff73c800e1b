/* Each orbit has a file, and each save adds a record to it: a head, the points and blocks that are
 * new, the exact last point, and a hash of all that and of the orbit's key. Reading stops at the
 * first record that is cut short or damaged, and the next save writes over that. */
#include "render/deep/journal.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>
#include <xxhash.h>

#include "render/deep/deep.h"
#include "render/deep/reference.h"

enum {
    FORMAT = 1, /* raise it with any change to an orbit's arithmetic or to these records */
    MAX_DEPTH = 1 << 20,
};

struct head {
    uint32_t depth, points, steps, kept, blocks, unused;
    uint32_t x_negative, y_negative;
};

struct orbit_file {
    char path[PATH_MAX];
    struct orbit *orbit; /* or NULL until it is known */
    struct head saved;   /* the last good record's, or zeroed */
    off_t end;           /* of that record */
};

struct orbit_journal {
    struct orbit_file first;    /* on which samples start */
    struct orbit_file critical; /* if that is another; its depth follows from the first's end */
    struct orbit_key critical_key;
    bool has_two;
};

/* ---- Records ---- */

enum { PARTS = 5 };

struct part {
    void *data;
    size_t bytes;
};

/* The last block may have gained points, so it comes again. */
static void list_parts(struct part parts[PARTS], struct head *head, const struct head *before,
                       const struct points *points, const struct fixed_orbit *z)
{
    size_t from = MAX(before->blocks, 1) - 1;
    size_t limb_bytes = (z->limbs - head->unused) * sizeof(mp_limb_t);
    struct deep_block *blocks = points->blocks.bytes.data;
    parts[0] = (struct part){head, sizeof *head};
    parts[1] = (struct part){(struct deep_point *)points->kept.bytes.data + before->kept,
                             (head->kept - before->kept) * sizeof(struct deep_point)};
    parts[2] = head->blocks ? (struct part){blocks + from, (head->blocks - from) * sizeof *blocks}
                            : (struct part){head, 0};
    parts[3] = (struct part){z->x.limbs + head->unused, limb_bytes};
    parts[4] = (struct part){z->y.limbs + head->unused, limb_bytes};
}

static uint64_t hash_of(const struct part parts[PARTS], const struct orbit_key *key)
{
    double numbers[] = {FORMAT, key->folds, key->julia, key->escape_radius};
    uint64_t hash = XXH3_64bits(numbers, sizeof numbers);
    mpfr_srcptr exact[] = {key->c_re, key->c_im, key->z_re, key->z_im};
    for (size_t i = 0; i < COUNT_OF(exact); i++) {
        mpfr_exp_t exponent;
        char *digits = mpfr_get_str(NULL, &exponent, 16, 0, exact[i], MPFR_RNDN);
        size_t length = strlen(digits);
        while (length > 0 && digits[length - 1] == '0')
            length--;
        hash = XXH3_64bits_withSeed(digits, length, hash + (uint64_t)exponent);
        mpfr_free_str(digits);
    }
    for (size_t i = 0; i < PARTS; i++)
        hash = XXH3_64bits_withSeed(parts[i].data, parts[i].bytes, hash);
    return hash;
}

/* ---- Saving ---- */

static bool write_record(FILE *stream, struct head *head, const struct orbit_file *file)
{
    const struct orbit *orbit = file->orbit;
    *head = (struct head){.depth = (uint32_t)orbit->key.depth,
                          .points = orbit->points.count,
                          .steps = orbit->steps,
                          .kept = orbit->points.kept.count,
                          .blocks = orbit->points.blocks.count,
                          .unused = (uint32_t)orbit->z.unused,
                          .x_negative = orbit->z.x.negative,
                          .y_negative = orbit->z.y.negative};
    if (head->points <= file->saved.points)
        return false;
    struct part parts[PARTS];
    list_parts(parts, head, &file->saved, &orbit->points, &orbit->z);
    for (size_t i = 0; i < PARTS; i++)
        fwrite(parts[i].data, 1, parts[i].bytes, stream);
    uint64_t hash = hash_of(parts, &orbit->key);
    fwrite(&hash, sizeof hash, 1, stream);
    return true;
}

static void save(struct orbit_file *file)
{
    FILE *stream = file->orbit ? fopen(file->path, file->end ? "r+e" : "we") : NULL;
    if (!stream)
        return;
    struct head head;
    orbit_lock(file->orbit);
    bool saved = fseeko(stream, file->end, SEEK_SET) == 0 && write_record(stream, &head, file);
    orbit_unlock(file->orbit);
    saved = saved && fflush(stream) == 0 && !ferror(stream) && fdatasync(fileno(stream)) == 0;
    if (saved) {
        file->saved = head;
        file->end = ftello(stream);
    }
    fclose(stream);
}

/* The probe of a plan may try critical orbits of several depths. The longest is worth most. */
static void find_critical(struct orbit_journal *journal)
{
    struct orbit *orbit = orbit_find(&journal->critical_key);
    struct orbit_file *file = &journal->critical;
    if (!orbit)
        return;
    orbit_lock(orbit);
    bool better = orbit != file->orbit && orbit->points.count > file->saved.points;
    orbit_unlock(orbit);
    struct orbit *other = better ? file->orbit : orbit;
    if (better) {
        file->orbit = orbit;
        file->saved = (struct head){0};
        file->end = 0;
    }
    if (other)
        cache_release(&other->entry);
}

void orbit_journal_save(struct orbit_journal *journal)
{
    if (journal->has_two)
        find_critical(journal);
    save(&journal->first);
    save(&journal->critical);
}

/* ---- Restoring ---- */

static bool may_follow(const struct head *head, const struct head *before,
                       const struct orbit *orbit, off_t bytes_left)
{
    return head->depth == orbit->key.depth && head->points > before->points &&
           head->kept >= before->kept && head->blocks >= before->blocks &&
           head->blocks <= head->kept && head->unused < orbit->z.fraction &&
           head->kept - before->kept <= (size_t)bytes_left / sizeof(struct deep_point);
}

/* Reads a record into the orbit and `z`, which has the orbit's form. */
static enum status read_record(FILE *stream, off_t size, struct orbit_file *file,
                               struct orbit *orbit, const struct fixed_orbit *z, bool *good,
                               struct error *err)
{
    struct head head;
    *good = fread(&head, sizeof head, 1, stream) == 1 &&
            may_follow(&head, &file->saved, orbit, size - file->end);
    if (!*good)
        return STATUS_OK;
    struct points *points = &orbit->points;
    TRY(array_resize(&points->kept, head.kept, sizeof(struct deep_point), err));
    TRY(array_resize(&points->blocks, head.blocks, sizeof(struct deep_block), err));
    struct part parts[PARTS];
    list_parts(parts, &head, &file->saved, points, z);
    struct deep_block *again = file->saved.blocks ? parts[2].data : &(struct deep_block){0};
    struct deep_block as_it_was = *again;
    for (size_t i = 1; i < PARTS; i++)
        *good = *good && fread(parts[i].data, 1, parts[i].bytes, stream) == parts[i].bytes;
    uint64_t hash;
    *good =
        *good && fread(&hash, sizeof hash, 1, stream) == 1 && hash == hash_of(parts, &orbit->key);
    if (!*good) {
        *again = as_it_was;
        return STATUS_OK;
    }
    memcpy(orbit->z.x.limbs + head.unused, parts[3].data, parts[3].bytes);
    memcpy(orbit->z.y.limbs + head.unused, parts[4].data, parts[4].bytes);
    file->saved = head;
    file->end = ftello(stream);
    return STATUS_OK;
}

static enum status read_records(FILE *stream, struct orbit_file *file, struct orbit *orbit,
                                struct error *err)
{
    off_t size = fseeko(stream, 0, SEEK_END) == 0 ? ftello(stream) : 0;
    struct fixed_orbit z = orbit->z;
    z.x.limbs = calloc(2 * z.limbs, sizeof *z.x.limbs);
    if (!z.x.limbs)
        return fail_memory(err);
    z.y.limbs = z.x.limbs + z.limbs;
    enum status status = STATUS_OK;
    for (bool good = fseeko(stream, 0, SEEK_SET) == 0; good && status == STATUS_OK;)
        status = read_record(stream, size, file, orbit, &z, &good, err);
    free(z.x.limbs);
    TRY(status);

    const struct head *head = &file->saved;
    if (head->points)
        points_set_count(&orbit->points, head->points);
    orbit->steps = head->steps;
    orbit->z.unused = head->unused;
    orbit->z.x.negative = head->x_negative;
    orbit->z.y.negative = head->y_negative;
    return STATUS_OK;
}

/* The shared orbit may be in use, so the file is read into one that nobody else has. */
static enum status restore(struct orbit_file *file, const struct orbit_key *key, struct error *err)
{
    FILE *stream = fopen(file->path, "re");
    if (!stream)
        return STATUS_OK;
    struct orbit *read = orbit_acquire(key, false);
    enum status status = read ? read_records(stream, file, read, err) : fail_memory(err);
    fclose(stream);
    if (status == STATUS_OK && file->saved.points) {
        file->orbit = file->orbit ?: orbit_acquire(key, true);
        if (file->orbit)
            orbit_catch_up(file->orbit, read);
        else
            status = fail_memory(err);
    }
    if (read)
        cache_release(&read->entry);
    return status;
}

/* -1 if the file does not say. */
static long depth_in(const struct orbit_file *file)
{
    struct head head;
    int descriptor = open(file->path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return -1;
    bool whole = read(descriptor, &head, sizeof head) == sizeof head;
    close(descriptor);
    return whole && head.depth <= MAX_DEPTH ? (long)head.depth : -1;
}

static enum status restore_both(struct orbit_journal *journal, const struct deep_view *view,
                                struct error *err)
{
    journal->first.orbit = orbit_acquire(&view->orbit, true);
    if (!journal->first.orbit)
        return fail_memory(err);
    TRY(restore(&journal->first, &view->orbit, err));
    journal->critical_key.depth = journal->has_two ? depth_in(&journal->critical) : -1;
    return journal->critical_key.depth < 0
               ? STATUS_OK
               : restore(&journal->critical, &journal->critical_key, err);
}

bool orbit_journal_suits(const struct plan *plan)
{
    return plan->method == &deep_method && !plan->view.timed;
}

enum status orbit_journal_open(const char *folder, const struct plan *plan,
                               struct orbit_journal **out, struct error *err)
{
    struct orbit_journal *journal = calloc(1, sizeof *journal);
    if (!journal)
        return fail_memory(err);
    snprintf(journal->first.path, PATH_MAX, "%s/orbit", folder);
    snprintf(journal->critical.path, PATH_MAX, "%s/critical-orbit", folder);
    struct deep_view view;
    struct frame_f64 placement;
    deep_view_init(&view, plan, &placement);
    view.orbit.depth = orbit_depth(reference_spacing(&view, NULL));
    journal->has_two = !orbit_key_is_critical(&view.orbit);
    orbit_key_copy(&journal->critical_key, &view.orbit);
    orbit_key_make_critical(&journal->critical_key);
    enum status status = restore_both(journal, &view, err);
    deep_view_clear(&view);
    if (status == STATUS_OK)
        *out = journal;
    else
        orbit_journal_close(journal);
    return status;
}

void orbit_journal_close(struct orbit_journal *journal)
{
    if (!journal)
        return;
    if (journal->first.orbit)
        cache_release(&journal->first.orbit->entry);
    if (journal->critical.orbit)
        cache_release(&journal->critical.orbit->entry);
    orbit_key_clear(&journal->critical_key);
    free(journal);
}
