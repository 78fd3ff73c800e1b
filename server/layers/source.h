/* server/layers/source.h: what jansson forgets of JSON text: where a member stands, and the digits
 * of a number. The text is a valid object. */
#pragma once
#include <stddef.h>

/* Gives the line, from 1, of the name of its member `outer`, or of that member's own member `inner`
 * if it has one. Both count from 1. */
unsigned json_member_line(const char *text, size_t outer, size_t inner);

/* A copy, in which each number in a member's own members is a string if it has a point or an
 * exponent. The caller frees it. NULL if memory ran out. */
char *json_quote_reals(const char *text);
