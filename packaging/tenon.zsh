#compdef tenon
# Completion for zsh. The program gives the words, or says that a path belongs here.
local -a offered
offered=(${(f)"$($words[1] __complete "${(@)words[2,CURRENT]}" 2>/dev/null)"})
case $offered[1] in
  :files) _files ;;
  :folders) _files -/ ;;
  *) compadd -a offered ;;
esac
