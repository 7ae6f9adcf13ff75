import { createPrivateKey } from 'node:crypto';
import { rootCertificates } from 'node:tls';
import { Ams } from '../../accounting/publish/ams.js';
import { spoolMessage } from '../../accounting/publish/dirq.js';
import type { Receiver } from '../../accounting/publish/publish.js';
import { CremaError, within } from '../../base/errors.js';
import { KiB } from '../../base/units.js';
import { MAX_PEM_BYTES, parseCertificates, readTrustedCas } from '../../security/credential.js';
import { readText } from '../../security/files.js';
import { smimeSigner } from '../../security/smime.js';
import type { PublishSettings } from './settings.js';

export const NO_CLOUD_SPOOL =
  'cloud messages go to another topic than jobs, so they need accounting.publish.cloudSpool and an ssmsend that reads it';

/** Reads the credentials anew, and reaches nothing yet. */
export function openReceiver({ spool, cloudSpool, ams, hostFiles, caFolder }: PublishSettings): Receiver {
  if (!ams) {
    return async (message, channel) => {
      const folder = channel === 'cloud' ? cloudSpool : spool;
      if (folder === undefined) throw new CremaError('invalid-config', NO_CLOUD_SPOOL);
      await spoolMessage(folder, message);
    };
  }
  const [cert, key] = [readText(hostFiles.cert, MAX_PEM_BYTES), readText(hostFiles.key, MAX_PEM_BYTES)];
  const sign = within('invalid-config', `cannot sign with ${hostFiles.cert}`, () => {
    const [leaf] = parseCertificates(cert);
    if (!leaf) throw new Error('it holds no PEM certificate');
    return smimeSigner(leaf, createPrivateKey(key));
  });
  const token = ams.tokenFile === undefined ? undefined : readToken(ams.tokenFile);
  // A messaging service may have its certificate from a public CA or from one of the grid's.
  const tls = { cert, key, ca: [...rootCertificates, ...readTrustedCas(caFolder)] };
  const service = new Ams({ ...ams, token, tls, sign });
  return (message, channel) => service.publish(channel === 'cloud' ? ams.cloudTopic : ams.topic, message);
}

function readToken(file: string): string {
  const token = readText(file, 16 * KiB).trim();
  if (/^[!-~]+$/.test(token)) return token;
  throw new CremaError('invalid-config', `${file} must hold the AMS token and nothing else`);
}
