// Compiles the source into dist/, puts the shell scripts beside the modules that read them, and bundles the portal.
// Types are checked by `npm run typecheck`, which takes several times as long.
import { spawnSync } from 'node:child_process';
import { chmodSync, copyFileSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';

rmSync('dist', { recursive: true, force: true });
const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc');
const { status } = spawnSync(process.execPath, [tsc, '--noCheck'], { stdio: 'inherit' });

for (const file of readdirSync('blah', { recursive: true })) {
  if (file.endsWith('.sh')) copyFileSync(`blah/${file}`, `dist/blah/${file}`);
}
await import('./portal.js');
const { bin } = JSON.parse(readFileSync('package.json', 'utf8'));
for (const command of Object.values(bin)) chmodSync(command, 0o755);
process.exit(status ?? 1);
