// Whether a site can launch an MPI job that it has placed. The CE and discovery both ask here.
import type { Resources } from '../launch.js';
import { Refusal } from './offer.js';

export interface MpiOffer {
  /** The nodes share no file system. */
  readonly isOneNodeOnly?: boolean;
  /** The wrapper claims a job's devices, which it can do only on the node where it runs. */
  readonly claimsDevices?: boolean;
}

export function checkMpi({ nodes, gpu, mics, wholeNodes }: Resources, offer: MpiOffer | undefined): void {
  const refusal = (why: string) => new Refusal('JobType', `JobType "MPI" ${why}`);
  if (!offer) throw refusal('is not enabled at this site; write "Normal", and start MPI in your script');
  if (nodes === 1) return;
  if (offer.isOneNodeOnly) {
    throw refusal(
      `cannot run on ${nodes} nodes here, since they share no file system; ask for no more than one node has`,
    );
  }
  if (offer.claimsDevices && (gpu ?? mics) !== undefined && !wholeNodes) {
    throw refusal(
      `cannot have ${gpu ? 'GPUs' : 'MICs'} on ${nodes} shared nodes here, since the batch system assigns none; add WholeNodes = true;`,
    );
  }
}
