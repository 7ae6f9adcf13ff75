// The shell of somebody who installs Crema.
import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { promisify } from 'node:util';

const prefix = resolve(process.execPath, '../..');
export const ENV = {
  // Neither the checkout's programs nor the settings of the npm that started the tests.
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^npm_/.test(name))),
  PATH: process.env.PATH.replace(/[^:]*node_modules[^:]*:/g, ''),
  ...(existsSync(`${prefix}/include/node/node.h`) ? { npm_config_nodedir: prefix } : {}),
  npm_config_prefer_offline: 'true',
  npm_config_build_from_source: 'true',
  // Unoptimised, SQLite compiles in a fifth of the time.
  CFLAGS: '-O0',
  CXXFLAGS: '-O0',
};

export async function sh(script, cwd, env) {
  const running = promisify(execFile)('bash', ['-euc', script], { cwd, env: { ...ENV, ...env } });
  running.child.stdin.end();
  const { stdout } = await running.catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`);
  });
  return stdout;
}
