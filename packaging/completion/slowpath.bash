# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# bash completion. The program itself says what may come next: see src/complete.h.

_slowpath() {
	# shellcheck disable=SC2034 # _init_completion sets them all
	local cur prev words cword program kind number word
	local -a answer
	_init_completion -n =: || return

	program=${words[0]}
	__expand_tilde_by_ref program
	mapfile -t answer < <("$program" --complete "${words[@]:1:cword-1}" "$cur" 2>/dev/null)
	read -r kind number <<<"${answer[0]-}"

	# Readline replaces only what follows an = or a colon, and that is $2.
	local kept=${cur:0:number} unreplaced=${cur%"$2"}
	cur=${cur:number}
	case $kind in
	files) _filedir ;;
	directories) _filedir -d ;;
	command)
		# This counts in bash's own words, which end at = and colons too.
		for ((number = 1; number < COMP_CWORD; number++)); do
			[[ ${COMP_WORDS[number]} != -- ]] || break
		done
		_command_offset $((number + 1))
		;;
	words)
		# Not compgen -W, which would run a process's name such as $(...).
		for word in "${answer[@]:1}"; do
			printf -v word %q "${word%%$'\t'*}"
			[[ $word == "$cur"* ]] || continue
			word=$kept$word
			COMPREPLY+=("${word#"$unreplaced"}")
		done
		[[ ${COMPREPLY[0]-} != */ ]] || compopt -o nospace
		;;
	esac
}

complete -F _slowpath slowpath
