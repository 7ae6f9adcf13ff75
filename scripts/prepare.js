// npm's `prepare`: builds dist/ before the package is packed, linked, or installed from git.
import { execFileSync } from 'node:child_process';
import { existsSync, lstatSync, rmSync } from 'node:fs';
import { join } from 'node:path';

const { npm_command: command, npm_config_global: global, npm_config_global_prefix: prefix } = process.env;
const isFromGit = '_PACOTE_NO_PREPARE_' in process.env;

// `npx crema` in the checkout prepares it each time, and must not take dist/ from under a running server.
if (command === 'exec' && existsSync('dist/cli/main.js')) process.exit();

/** Without the options that say where and how the npm above this script installs. */
function npm(...args) {
  const env = Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^npm_config_(global|location|dry_run|allow_scripts|json)$/.test(name),
    ),
  );
  const quiet = ['--no-audit', '--no-fund', '--loglevel=error'];
  execFileSync('npm', [...args, ...quiet], { env, stdio: ['ignore', process.stderr, process.stderr] });
}

// `npm install -g git+URL` links the global package to a clone that it then deletes, unless it has --install-links.
const installed = join(prefix ?? '/', 'lib/node_modules/crema');
const isLinkedToClone =
  isFromGit && global === 'true' && lstatSync(installed, { throwIfNoEntry: false })?.isSymbolicLink();
if (isLinkedToClone) rmSync(installed);

if (!existsSync('node_modules/typescript')) {
  // A copy that is only packed needs no SQLite. Otherwise, `npm ci` runs this script again.
  npm('ci', '--include=dev', ...(isFromGit || command === 'pack' ? ['--ignore-scripts'] : []));
}
execFileSync(process.execPath, ['scripts/build.js'], { stdio: ['ignore', process.stderr, process.stderr] });

if (isLinkedToClone) npm('install', '--global', '--install-links', '--ignore-scripts', '.');
