import { shellWord } from '../jdl/shell.js';
import type { ThrowawayPki } from '../security/throwaway.js';

/** A file for sh to source, after which the commands reach the CE with this proxy. */
export function clientEnvironment(pki: ThrowawayPki, proxy: string, ce: string): string {
  return Object.entries({
    X509_USER_PROXY: proxy,
    X509_CERT_DIR: pki.certificates,
    X509_VOMS_DIR: pki.vomsdir,
    CREMA_CE: ce,
  })
    .map(([name, value]) => `export ${name}=${shellWord(value)}\n`)
    .join('');
}
