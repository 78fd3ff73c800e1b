/* server/xml.h: text that stays text in XML. */
#pragma once
#include <stddef.h>
#include <stdio.h>

/* Writes UTF-8 as an element's content or an attribute's value, in double quotes. Text of more than
 * most_bytes is cut between characters, and ends in an ellipsis. */
void xml_write_text(FILE *out, const char *text, size_t most_bytes);
