# Bash completion for lua-callgrind. Commands and flags are read from its --help.
# shellcheck shell=bash

_lua_callgrind_offer() {
    mapfile -t COMPREPLY < <(compgen "$@")
}

_lua_callgrind() {
    local program=${1/#\~\//$HOME/} word=${COMP_WORDS[COMP_CWORD]} flag=${COMP_WORDS[COMP_CWORD - 1]}
    local command=${COMP_WORDS[1]} help words
    COMPREPLY=()

    if [ "$COMP_CWORD" -eq 1 ]; then
        words=$("$program" --help 2>/dev/null | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p')
        _lua_callgrind_offer -W "$words --help --version" -- "$word"
        return
    fi

    # Bash splits --flag=value into three words.
    if [ "$word" = = ]; then
        word=
    elif [ "$flag" = = ]; then
        flag=${COMP_WORDS[COMP_CWORD - 2]}
    fi
    help=$("$program" "$command" --help 2>/dev/null | grep -E '^ +(-[a-zA-Z], )?--[a-z]')
    if [ "$flag" = --lua ]; then
        _lua_callgrind_offer -c -- "${word:-lua}"
    elif [[ $flag == --* && $help == *"$flag"[=\ ]FOLDER* ]]; then
        compopt -o filenames 2>/dev/null
        _lua_callgrind_offer -d -- "$word"
    elif [[ $word == -* ]]; then
        words=$(sed -E 's/^ +(-[a-zA-Z], )?(--[a-z-]+).*/\2/' <<<"$help")
        _lua_callgrind_offer -W "$words" -- "$word"
    fi
}

complete -o default -F _lua_callgrind lua-callgrind
