import type { Launch, Resources } from '../../blah/launch.js';
import type { JobSpec } from '../../jdl/spec.js';

/** A job that has been placed. */
interface Applicant {
  readonly spec: JobSpec;
  readonly resources: Resources;
  readonly vo?: string;
}

/** What a site enables and a job asks for by an attribute: containers, modules, MPI, services. */
export interface Feature {
  /**
   * What a job's launch gets. It throws a `Refusal` at submission, and again when an attempt begins if the site has
   * changed since. Every job passes here, so it does no I/O.
   */
  provide(job: Applicant): Provisions;
}

type Provisions = Pick<Launch, 'container' | 'software' | 'mpi' | 'service'>;
