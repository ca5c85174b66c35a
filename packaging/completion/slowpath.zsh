#compdef slowpath
# SPDX-License-Identifier: GPL-2.0-only
# zsh completion. The program itself says what may come next: see src/complete.h.

local -a answer candidates
local kind number line program=${(Q)words[1]}

answer=("${(@f)$(${program/#\~\//$HOME/} --complete "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)}")
kind=${answer[1]% *} number=${answer[1]#* }

if [[ $kind == command ]]; then
	shift $((number + 1)) words
	((CURRENT -= number + 1))
	_normal
	return
fi

((number)) && compset -p $number
case $kind in
files) _files ;;
directories) _files -/ ;;
words)
	# _describe takes "word:description", with backslashes to protect the word.
	for line in "${(@)answer[2,-1]}"; do
		line=${${line//\\/\\\\}//:/\\:}
		candidates+=("${${line%$'\t'}/$'\t'/:}")
	done
	if [[ ${candidates[1]} == */ ]]; then
		_describe value candidates -S ''
	else
		_describe value candidates
	fi
	;;
esac
