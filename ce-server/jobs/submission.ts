import type { Language } from '../../jdl/language.js';
import type { Target } from './admission.js';

/** A new job, as any face hands it on. */
export interface Submission extends Target {
  readonly jdl: string;
  /** By default the text's first character tells. */
  readonly language?: Language;
  /** The JDL's name in messages. */
  readonly file?: string;
  readonly delegationId?: string;
  /** Whether a job with nothing to upload starts by itself. */
  readonly autoStart: boolean;
  /** Whether any other starts with the last upload to its session folder. */
  readonly startsOnUpload?: boolean;
  /** Whether the caller's protocol has room for a compound or scheduled job. */
  readonly mayBeWorkflow?: boolean;
  /** The texts of the files that a compound job's nodes name. */
  readonly nodeFiles?: Readonly<Record<string, string>>;
}
