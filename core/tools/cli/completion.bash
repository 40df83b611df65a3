# Bash completion for tinct.

# Prints the options of the command $1.
_tinct_list_options() {
    local load_options='--shader --effect --size --frames --turntable --set --strict --asset-dir --plugin-dir --threads'
    load_options+=' --style --background'
    case $1 in
    render)
        echo "--output --outputs --format --quality $load_options --shard --overwrite --skip-existing --timeout" \
            "--from --views --variant --frame --time --max-memory --report --preview --stats --quiet"
        ;;
    info) echo '--json --from --set --strict --asset-dir --plugin-dir --threads --timeout --max-memory' ;;
    view) echo "$load_options --plugin-source" ;;
    check) echo "$load_options" ;;
    'plugin list') echo '--plugin-dir' ;;
    'plugin new') echo '--kind' ;;
    'plugin check') echo '--timeout' ;;
    esac
    echo --help
}

# Each unindented line of `tinct plugin list` starts with a plugin's name.
_tinct_list_plugins() {
    "${COMP_WORDS[0]}" plugin list 2>/dev/null | grep -oE '^[[:alnum:]_-]+'
}

_tinct_complete_command() {
    local current_word=${COMP_WORDS[COMP_CWORD]} previous_word=${COMP_WORDS[COMP_CWORD - 1]}
    local command=${COMP_WORDS[1]} compgen_options=()
    [[ $command == plugin ]] && command+=" ${COMP_WORDS[2]}"
    if ((COMP_CWORD == 1)); then
        compgen_options=(-W 'render info view check plugin --help --version')
    elif [[ $COMP_CWORD == 2 && $previous_word == plugin ]]; then
        compgen_options=(-W 'list new check')
    elif [[ $current_word == -* ]]; then
        compgen_options=(-W "$(_tinct_list_options "$command")")
    elif [[ $previous_word == --format ]]; then
        compgen_options=(-W 'png apng jpg webp gif mp4 webm exr rgba')
    elif [[ $previous_word == --style ]]; then
        compgen_options=(-W 'product clay technical blueprint')
    elif [[ $previous_word == --views ]]; then
        compgen_options=(-W 'front back left right top bottom iso' -P "${current_word%"${current_word##*,}"}")
        current_word=${current_word##*,}
    elif [[ $previous_word == --from ]]; then
        compgen_options=(-W 'stl obj ply off 3mf glb gltf zip ini')
    elif [[ $previous_word == --outputs ]]; then
        compgen_options=(-W 'color depth normal id' -P "${current_word%"${current_word##*,}"}")
        current_word=${current_word##*,}
    elif [[ $previous_word == --kind ]]; then
        compgen_options=(-W 'surface deformer pattern effect')
    elif [[ $previous_word == --shader || $previous_word == --effect ||
        $command == 'plugin list' && $previous_word != --plugin-dir ]]; then
        # In a chain, the last name is completed.
        compgen_options=(-W "$(_tinct_list_plugins)" -P "${current_word%"${current_word##*,}"}")
        current_word=${current_word##*,}
    elif [[ $previous_word == --*-dir ]]; then
        compopt -o filenames 2>/dev/null
        compgen_options=(-d)
    else
        COMPREPLY=() # falls back to the shell's file name completion
        return
    fi
    mapfile -t COMPREPLY < <(compgen "${compgen_options[@]}" -- "$current_word")
}

complete -o default -F _tinct_complete_command tinct
