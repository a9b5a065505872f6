# Completion for fish. The program gives the words, or says that a path belongs here.
function __tenon_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    set -l offered ($words[1] __complete $words[2..] "$current" 2>/dev/null)
    switch "$offered[1]"
        case :files
            __fish_complete_path "$current"
        case :folders
            __fish_complete_directories "$current"
        case '*'
            string join \n -- $offered
    end
end
complete -c tenon -f -a '(__tenon_complete)'
