/* render/deep/journal.h: a plan's reference orbits in files, so that a later process goes on from
 * where this one got to. These functions wait for the disk, and have one caller at a time. */
#pragma once
#include "render/plan.h"

struct orbit_journal;

/* Whether the plan has orbits of the kind that a journal can hold. */
bool orbit_journal_suits(const struct plan *plan);

/* Puts the orbits that the folder holds in the cache, as far as they are undamaged. They stay there
 * until the caller closes the journal. */
MUST_USE enum status orbit_journal_open(const char *folder, const struct plan *plan,
                                        struct orbit_journal **out, struct error *err);

/* Adds what has been computed of the plan's orbits since, by whichever thread. What cannot be
 * written is tried again the next time. */
void orbit_journal_save(struct orbit_journal *journal);

/* Closing NULL does nothing. */
void orbit_journal_close(struct orbit_journal *journal);
