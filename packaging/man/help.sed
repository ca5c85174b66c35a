# SPDX-License-Identifier: GPL-2.0-only
# Turns the output of --help into Markdown. For sed -E.

s/[][*_<`\\]/\\&/g

/^Usage: / {
	s/^Usage: (slowpath( [a-z]+)?)(.*)/# SYNOPSIS\n\n**\1**\3\n\n# DESCRIPTION/
	b
}

# An example is a command, with its purpose on the next line.
/^Examples:$/,$ {
	s/^  (slowpath.*)/\n**\1**/
	s/^ +/: /
}

# Headings, some of which have their text on the same line.
s/^([A-Z].*):$/# \U\1/
s/^(Exit status|Keys|Privileges): /# \U\1\E\n\n/

# Rows of a name and its meaning become a definition list.
s/^ +((-[a-z], )?--[a-z-]+) ([^ ]+)  +/\n**\1** *\3*\n: /
s/^ +((-[a-z], |\\\* )?[^ ]+)  +/\n**\1**\n: /
