/* server/runs/settle.h: for a kind whose work needs more of a plan than its picture. */
#pragma once
#include "server/runs/work.h"

/* Replaces a provisional plan by the settled one, and corrects the work's record. */
MUST_USE enum status work_settle(struct work *work, struct plan **plan, struct error *err);
