import { SOFTWARE_NAME } from '../../blah/placement/software.js';

/**
 * The names in the terse output of `module avail` and `module spider`. Around them stand folders (`/sw/modules:`),
 * packages (`gromacs/`), marks (`(default)`, `(@gromacs/2024)`, `<L>`) and whatever a module file prints.
 */
export function parseModuleList(output: string): string[] {
  const names = new Set<string>();
  for (const line of output.split('\n')) {
    const [, name = '', marks = ''] = /^([^\s(<]+)\s*([(<].*)?$/s.exec(line.trim()) ?? [];
    // Lmod lists what a module brings along as an extension, which cannot be loaded; nor can a forbidden module.
    if (!SOFTWARE_NAME.test(name) || name.endsWith('/') || /\(E\)|[<:]F[:>]/.test(marks)) continue;
    names.add(name);
    // Environment Modules writes a module's other names after it: gromacs/2024(default:new).
    const folder = name.slice(0, name.lastIndexOf('/') + 1);
    const symbols = /^\(([\w.:-]{1,255})\)/.exec(marks)?.[1]?.split(':') ?? [];
    for (const symbol of symbols) {
      if (folder && symbol.length > 1 && symbol !== 'default' && SOFTWARE_NAME.test(folder + symbol))
        names.add(folder + symbol);
    }
  }
  return [...names].sort();
}
