#compdef feedscope
# Completion of feedscope for zsh. `feedscope --complete` knows the commands and options.

local -a answer candidates
answer=(${(f)"$(${~words[1]} --complete "${(@Q)words[2,CURRENT]}" 2>/dev/null)"})
case $answer[1] in
words)
    compset -P 1 '--*='
    candidates=(${${answer[2,-1]%$'\t'}/$'\t'/:})
    _describe feedscope candidates
    ;;
job*)
    local start=$((${answer[1]#job } + 1))
    shift $start words
    ((CURRENT -= start))
    _normal
    ;;
*)
    compset -P 1 '--*='
    _files
    ;;
esac
