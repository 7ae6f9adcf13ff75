import { Argument, Command } from 'commander';
import { candidatesFor } from '../candidates.js';
import { examples } from '../options.js';
import { print } from '../terminal.js';

// Each script asks `crema complete` at every Tab, and offers files if that prints nothing.
const SCRIPTS = {
  bash: String.raw`_crema() {
  mapfile -t COMPREPLY < <(crema complete -- "${'${COMP_WORDS[@]:1:COMP_CWORD}'}" 2>/dev/null | cut -f1)
}
complete -o default -F _crema crema`,

  zsh: String.raw`#compdef crema
_crema() {
  local -a found
  found=(${'${(f)"$(crema complete -- "${(@)words[2,CURRENT]}" 2>/dev/null)"}'})
  if (($#found)); then
    found=(${"${found/$'\\t'/:}"})
    _describe crema found
  else
    compset -P '--*='
    _files
  fi
}
if [[ $funcstack[1] == _crema ]]; then _crema "$@"; else compdef _crema crema; fi`,

  fish: String.raw`function __crema_complete
    set -l before (commandline -opc)
    set -l current (commandline -ct)
    set -l found (crema complete -- $before[2..] "$current" 2>/dev/null)
    if set -q found[1]
        printf '%s\n' $found
    else
        __fish_complete_path "$current"
    end
end
complete -c crema -f -a '(__crema_complete)'`,
};

export const completion = new Command('completion')
  .description("print the script that completes crema's commands and options in a shell")
  .addArgument(new Argument('<shell>').choices(Object.keys(SCRIPTS)))
  .addHelpText(
    'after',
    examples(
      'source <(crema completion bash)',
      'source <(crema completion zsh)',
      'crema completion fish | source',
    ),
  )
  .action((shell: keyof typeof SCRIPTS) => print(SCRIPTS[shell]));

/** For the scripts alone. */
export const complete = new Command('complete').argument('[words...]').action(function (words: string[]) {
  for (const { word, about } of candidatesFor(this.parent ?? this, words))
    process.stdout.write(about ? `${word}\t${about}\n` : `${word}\n`);
});
