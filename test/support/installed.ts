import { execFileSync } from 'node:child_process';
import { copyFileSync, cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from './needs.js';

/** Copies the built package and `node` to where every account can run them. The originals may be root's alone. */
export function installIn(dir) {
  copyFileSync(process.execPath, join(dir, 'node'));
  const { packages } = JSON.parse(readFileSync(join(root, 'package-lock.json'), 'utf8'));
  const needed = Object.keys(packages).filter(
    (path) => path !== '' && !packages[path].dev && !packages[path].optional,
  );
  for (const path of ['package.json', 'conf', 'dist', ...needed])
    cpSync(join(root, path), join(dir, path), { recursive: true });
  execFileSync('chmod', ['-R', 'a+rX', dir]);
}
