/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * "slowpath --complete WORD...", for the scripts in packaging/completion. The words are those after
 * the program's name, and the last is the one under the cursor. The answer's first line is one of:
 *
 *	words N		each further line is a candidate, a tab, and perhaps a description
 *	files N
 *	directories N
 *	command N	another program's command line starts after N of the words
 *
 * For the first three, N characters of the last word come before the part to complete, as in
 * "--probe=vdso,". The shell filters the candidates and quotes them.
 */
#ifndef COMPLETE_H
#define COMPLETE_H

void print_completions(int count, char **words);

#endif
