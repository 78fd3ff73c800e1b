/* server/locations/formats/par_frame.h: Fractint's two ways to frame a view on its 4:3 screen. */
#pragma once
#include "server/locations/reading.h"

/* x/y/magnification[/x-magnification/rotation/skew] */
void par_read_center_mag(struct reading *reading, struct setting *setting);

/* left/right/bottom/top[/x/y of the bottom left corner] */
void par_read_corners(struct reading *reading, struct setting *setting);
