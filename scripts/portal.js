// Bundles portal/ into dist/portal/, with the licences of what the bundle holds.
import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';

const OUT = 'dist/portal';
const FONT = '@fontsource-variable/ibm-plex-sans';

const { metafile } = await build({
  entryPoints: { app: 'portal/main.tsx' },
  outdir: OUT,
  bundle: true,
  minify: true,
  format: 'esm',
  target: ['chrome123', 'firefox124', 'safari17.5'],
  external: ['*.woff2'],
  banner: { js: '/*! Holds other projects: see LICENSES.txt */' },
  metafile: true,
});

for (const name of ['index.html', 'icon.svg']) copyFileSync(`portal/${name}`, `${OUT}/${name}`);
copyFileSync(`node_modules/${FONT}/files/ibm-plex-sans-latin-wght-normal.woff2`, `${OUT}/text.woff2`);

const packageOf = (path) => /.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(path)?.[1] ?? [];
const bundled = new Set([...Object.keys(metafile.inputs).flatMap(packageOf), FONT]);
const notices = [...bundled].map((name) => `${name}\n\n${readFileSync(`node_modules/${name}/LICENSE`)}`);
writeFileSync(`${OUT}/LICENSES.txt`, notices.join(`\n${'-'.repeat(80)}\n\n`));
