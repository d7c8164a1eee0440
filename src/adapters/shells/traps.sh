# shellcheck shell=sh disable=SC2154,SC2317
# Ends a session when the shell exits. The code before this sets _cli_replay_new to the function that
# removes the session, _cli_replay_mark to the shell's mark, and _cli_replay_listing to a scratch file.
# Comment lines are left out of the output, and each statement must fit on one line.

# A script that went on after its intercepts were removed would run the real commands.
case $- in *i*) ;; *) trap 'exit 130' INT; trap 'exit 143' TERM ;; esac

# zsh runs its hooks after the EXIT trap, unless that calls `exit`.
if [ -n "${ZSH_VERSION-}" ]; then
    eval "${_cli_replay_new}_hook() { [ \$ZSH_SUBSHELL != ${ZSH_SUBSHELL-} ] || $_cli_replay_new; }
        zshexit_functions+=(${_cli_replay_new}_hook)"
fi

# Under `set -e`, any EXIT trap makes bash 3 exit 0 after an unset variable or a syntax error. So there the
# shell holds its mark open, as its subshells then do, and a process of ours waits until all have closed it.
if case ${BASH_VERSION-} in 3.*) true ;; *) false ;; esac; then
    _cli_replay_hold() {
        # A descriptor is free if it is closed, or holds the mark of a session that is gone.
        if eval "[ -e /dev/fd/$1 ] && [ -e \"\${_cli_replay_held_$1-/}\" ]"; then
            _cli_replay_hold $(($1 + 1))
        else
            # Bash 3 would undo the opening of a descriptor above 9 that is open already.
            eval "exec $1<&-; exec $1<\"\$_cli_replay_mark\"; _cli_replay_held_$1=\$_cli_replay_mark"
            # With the intercepts on its PATH, the waiting process would itself be inside the session.
            eval "(export PATH=/usr/bin:/bin; $_cli_replay_new --after \"\$_cli_replay_mark\" <&$1)"
        fi
    }
    _cli_replay_hold 100
# In a zsh function, an EXIT trap would fire when the function returns, so there the hook must do.
elif [ -z "${ZSH_VERSION-}" ] || eval '[[ $ZSH_EVAL_CONTEXT != *shfunc* && -z ${functions[TRAPEXIT]-} ]]'; then
    # Takes the first line that `trap` lists, where EXIT comes. Later lines set their own traps again.
    _cli_replay_keep() {
        case ${4-}:${3-} in
            'EXIT:_cli_replay_exit "$?" "$@"') ;;
            EXIT:-) _cli_replay_all=: _cli_replay_earlier= ;;
            EXIT:*) _cli_replay_all=: _cli_replay_earlier=$3 ;;
            *) _cli_replay_all=: _cli_replay_earlier= ;;
        esac
    }
    _cli_replay_clean() { eval "$_cli_replay_all"; _cli_replay_all=:; }
    _cli_replay_return() { return "$1"; }
    # The earlier trap sees the script's status and its intercepts. It may call `exit`, which must not skip
    # the cleanup: bash and zsh let us wrap that, and other shells get a subshell.
    _cli_replay_exit() {
        _cli_replay_status=$1 _cli_replay_code=$(printf '%s\n:' "$_cli_replay_earlier") _cli_replay_earlier=
        shift
        if [ -n "${ZSH_VERSION-}" ] || { [ -n "${BASH_VERSION-}" ] && eval '! shopt -oq posix'; }; then
            eval '_cli_replay_depth=${BASH_SUBSHELL-$ZSH_SUBSHELL}
            exit() {
                [ ${BASH_SUBSHELL-$ZSH_SUBSHELL} != $_cli_replay_depth ] || _cli_replay_clean
                builtin exit "${1-$_cli_replay_status}"
            }'
            _cli_replay_return "$_cli_replay_status" && :
            eval "$_cli_replay_code"
        else
            (_cli_replay_return "$_cli_replay_status"; eval "$_cli_replay_code"; exit "$_cli_replay_status") && :
            set -- "$?"
            [ "$1" = "$_cli_replay_status" ] || { _cli_replay_clean; exit "$1"; }
        fi
        _cli_replay_clean
    }
    if [ -n "${BASH_VERSION-}" ]; then
        eval 'eval "_cli_replay_keep $(trap -p EXIT)"'
    else
        # In a command substitution, dash lists no traps.
        trap >|"$_cli_replay_listing"
        _cli_replay_listing=$(while IFS= read -r line; do printf '%s\n' "$line"; done <"$_cli_replay_listing")
        case $_cli_replay_listing in trap*) eval "_cli_replay_keep $_cli_replay_listing" ;; *) _cli_replay_keep none ;; esac
    fi
    _cli_replay_all="$_cli_replay_all; $_cli_replay_new"
    trap '_cli_replay_exit "$?" "$@"' EXIT
fi
