import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { scratch } from './scratch.js';

export const LMOD = '/etc/profile.d/lmod.sh';
export const ENVIRONMENT_MODULES = '/opt/crema-lab/environment-modules/init.sh';

/** Writes files, by name and text, that every account can read and run. */
export function writeTree(files, folder = scratch()) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true, mode: 0o755 });
    writeFileSync(join(folder, name), text, { mode: 0o755 });
  }
  return folder;
}

/** A folder of modules in Tcl, which both systems read. */
export const moduleTree = (modules, folder) =>
  writeTree(
    Object.fromEntries(Object.entries(modules).map(([name, text]) => [name, `#%Module\n${text}\n`])),
    folder,
  );

/** A module's text that keeps Open MPI on loopback, and leaves it only `plm` to start ranks with: never ssh. */
export const openMpiOnLoopback = (plm) =>
  Object.entries({
    plm,
    pml: 'ob1',
    // Shared memory is named after the host, which all the lab's nodes have in common.
    btl: 'self,tcp',
    btl_tcp_if_include: 'lo',
    oob_tcp_if_include: 'lo',
    // There are more ranks than cores.
    mpi_yield_when_idle: 1,
  })
    .map(([name, value]) => `setenv OMPI_MCA_${name} ${value}`)
    .join('\n');
