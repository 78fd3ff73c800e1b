/* server/csv.h: JSON objects as a table for spreadsheets (RFC 4180). */
#pragma once
#include <jansson.h>

#define CSV_TYPE "text/csv; charset=utf-8"

/* A line of column names, then one for each object of the array. A NULL ends the columns, and
 * "a.b" names a member of a member. Text that a spreadsheet would run as a formula gets an
 * apostrophe before it. The caller frees the result, which is NULL if memory ran out. */
char *csv_table(const json_t *rows, const char *const *columns, size_t *size);
