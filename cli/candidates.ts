// What may come next on a command line, by the tree of commands.
import type { Command, Option } from 'commander';

interface Candidate {
  readonly word: string;
  readonly about?: string;
}

interface Place {
  command: Command;
  /** The option that the next word would be a value of. */
  option?: Option;
  operands: number;
}

const optionOf = (command: Command, flag: string) =>
  command.options.find(({ long, short }) => flag === long || flag === short);

const choices = (words: readonly string[] = [], prefix = ''): Candidate[] =>
  words.map((word) => ({ word: prefix + word }));

function placeAfter(program: Command, words: readonly string[]): Place {
  const place: Place = { command: program, operands: 0 };
  for (const word of words) {
    if (word.startsWith('-') && word !== '-') {
      const option = optionOf(place.command, word);
      place.option = option?.required || option?.optional ? option : undefined;
    } else if (place.option) {
      if (!place.option.variadic) place.option = undefined;
    } else {
      const next = place.command.commands.find((command) => command.name() === word);
      if (next) place.command = next;
      else if (word !== 'help') place.operands += 1;
    }
  }
  return place;
}

function candidatesAt({ command, option, operands }: Place, begun: string): Candidate[] {
  const help = command.createHelp();
  const [assignment, flag] = /^(--[^=]+)=/.exec(begun) ?? [];
  if (flag) return choices(optionOf(command, flag)?.argChoices, assignment);
  if (begun.startsWith('-'))
    return help
      .visibleOptions(command)
      .map(({ long, short = '', description }) => ({ word: long ?? short, about: description }));
  if (option) return choices(option.argChoices);
  const subcommands = operands > 0 ? [] : help.visibleCommands(command);
  return [
    ...subcommands.map((subcommand) => ({ word: subcommand.name(), about: subcommand.description() })),
    ...choices(command.registeredArguments[operands]?.argChoices),
  ];
}

/** `words` follow the program's name, and the last is the one being typed. */
export function candidatesFor(program: Command, words: readonly string[]): Candidate[] {
  // bash makes three words of --lrms=slurm, and completes what follows the `=`.
  const last = words.at(-1) ?? '';
  const begun = last === '=' ? '' : last;
  const before = words.slice(0, -1).filter((word) => word !== '=');
  return candidatesAt(placeAfter(program, before), begun).filter(({ word }) => word.startsWith(begun));
}
