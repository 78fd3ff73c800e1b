/* server/layers/lines.h: where a member stands in JSON text, which jansson forgets. */
#pragma once
#include <stddef.h>

/* The text is a valid object. Gives the line, from 1, of the name of its member `outer`, or of that
 * member's own member `inner` if it has one. Both count from 1. */
unsigned json_member_line(const char *text, size_t outer, size_t inner);
