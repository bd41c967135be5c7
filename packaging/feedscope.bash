# Completion of feedscope for bash. `feedscope --complete` knows the commands and options.

_feedscope() {
    # Bash splits --name=value into three words. `places` says where each whole word starts.
    local words=() places=() i
    for ((i = 1; i <= COMP_CWORD; i++)); do
        if ((i > 1)) && [[ ${COMP_WORDS[i]} == = ||
            (${COMP_WORDS[i - 1]} == = && $COMP_LINE != *"${words[-1]} "*) ]]; then
            words[-1]+=${COMP_WORDS[i]}
        else
            words+=("${COMP_WORDS[i]}")
            places+=("$i")
        fi
    done

    local answer
    mapfile -t answer < <("${1/#\~\//$HOME/}" --complete "${words[@]}" 2>/dev/null)
    COMPREPLY=()
    case ${answer[0]-files} in
    words)
        answer=("${answer[@]:1}")
        COMPREPLY=("${answer[@]%%$'\t'*}")
        compopt +o default 2>/dev/null
        ;;
    job*)
        local start=${places[${answer[0]#job }]}
        if declare -F _command_offset >/dev/null; then
            _command_offset "$start"
        elif ((start == COMP_CWORD)); then
            mapfile -t COMPREPLY < <(compgen -c -- "$2")
        fi
        ;;
    esac
    return 0
}
complete -o default -F _feedscope feedscope
