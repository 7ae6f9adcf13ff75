import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { PACKAGE_DIR } from '../base/package.js';
import { batchEnvironment } from '../blah/runner.js';

/** A word of a unit file, where `%` begins a specifier. */
function quoted(word: string): string {
  const text = word.replaceAll('%', '%%');
  return /^[\w%@:=+,./-]+$/.test(text) ? text : JSON.stringify(text);
}

/** conf/crema.service for this installation: its Node.js and Crema, and what leads batch commands to their cluster now. */
export function systemdUnit({ account, configFile }: { account: string; configFile: string }): string {
  const argument = (word: string) => quoted(word.replaceAll('$', '$$$$'));
  const crema = `${quoted(process.execPath)} ${argument(join(PACKAGE_DIR, 'dist/cli/main.js'))}`;
  const environment = Object.entries(batchEnvironment()).map(
    ([name, value]) => `Environment=${quoted(`${name}=${value}`)}`,
  );
  return readFileSync(join(PACKAGE_DIR, 'conf/crema.service'), 'utf8')
    .replace(/ `crema init` writes.*/, '')
    .replace(/^User=.*/m, () => `User=${account.replaceAll('%', '%%')}`)
    .replace(/^Environment=.*/m, () => environment.join('\n'))
    .replace(
      /^(Exec\w+=)\S+ (.*) \S+$/gm,
      (_line, key: string, words: string) => `${key}${crema} ${words} ${argument(resolve(configFile))}`,
    );
}
