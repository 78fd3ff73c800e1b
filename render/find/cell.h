/* render/find/cell.h: a square of the view, and the one orbit that stands for it. The orbit's
 * derivative maps the whole cell, and the corners follow by perturbation to show what that map
 * leaves out. */
#pragma once
#include "render/find/finder.h"

enum { CORNERS = 4 };

struct moment {
    struct orbit_point at;
    uint32_t steps;
    struct ext corners[CORNERS][2]; /* their differences from the orbit */
};

struct cell {
    double middle[2], half; /* in the view's coordinates */
    uint32_t cleared;       /* no return after so many steps or fewer is left to try in it */
    bool has_guess;
    double guess[2]; /* of a nucleus whose period is `cleared` plus the finder's tail */

    /* The rest is its own. */
    struct moment now;
    struct moment exact; /* a late one at which the map was all but exact; 0 steps if none was */
    bool inexact;
};

enum fate {
    FATE_GOES_ON,
    FATE_ENDS, /* it holds no more nuclei */
    FATE_CUT,  /* its map is no longer good enough to tell */
};

/* The whole view, or a quarter of a cell, by its corner. NULL if memory ran out. */
struct cell *cell_create(void);
struct cell *cell_quarter(const struct finder *finder, const struct cell *cell, int corner);
void cell_free(struct cell *cell);

/* About how much memory each holds. */
size_t cell_bytes(const struct finder *finder);

/* The c at a place in the view's coordinates. */
void cell_locate(const struct finder *finder, const double place[2], struct precise *c);

/* Takes half as many steps again as the cell has had, unless a guess or a fate comes of one. */
MUST_USE enum status cell_advance(struct finder *finder, struct cell *cell, enum fate *fate,
                                  struct error *err);
