# SPDX-License-Identifier: GPL-2.0-only
# Adjusts go-md2man's output for a terminal. For sed -E.

# Names of options and rules must not be hyphenated, and text is not justified.
/^\.TH /a .nr HY 0\n.nh\n.ad l

# groff 1.23 has no font C, which go-md2man 2.0.2 asks for.
s/\\fC//g

# Options and quotes must reach the terminal as ASCII, so that they can be pasted.
/^[.']/! {
	s/\\?-/\\-/g
	s/'/\\(aq/g
}

# A table's last column takes the rest of the line, and wraps.
/^\.TS/,/^\.TE/ {
	s/^((l )*l) ?(\.?)$/\1x\3/
	/T\{$/! s/\t([^\t]+)$/\tT{\n\1\nT}/
}

# Tables and code blocks are set off by a blank line.
/^\.TE$/a .sp
s/^\.EX$/.PP\n&/

# A blank line inside a code block is content. Elsewhere it would double the spacing.
/^\.(nf|EX)$/,/^\.(fi|EE)$/! {
	/^$/d
}
