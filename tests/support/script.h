/* tests/support/script.h: runs other programs from a test. */
#pragma once

/* What a shell script prints, given its $1 and its input. The caller frees it. NULL if it fails. */
char *run_script(const char *script, const char *argument, const char *input);
