/* tests/support/oracle_program.h: a program's typed tree, evaluated in complex MPFR node by node,
 * as docs/formulas.md defines it. It has what deep zoom covers. Failure aborts. */
#pragma once
#include <stdint.h>
#include <stdio.h>

#include <mpfr.h>

/* The caller destroys it. Destroying NULL does nothing. */
struct oracle_program *oracle_program_create(const char *text, mpfr_prec_t bits);
void oracle_program_destroy(struct oracle_program *program);

/* Takes x + iy through step n. */
void oracle_program_step(struct oracle_program *program, mpfr_t x, mpfr_t y, const mpfr_t c_re,
                         const mpfr_t c_im, uint32_t n);

/* The highest power of z in any branch. */
long oracle_program_degree(const char *text);
