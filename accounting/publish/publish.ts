import { codeOf, CremaError, messageOf } from '../../base/errors.js';
import { toSeconds } from '../../base/units.js';
import { MONTH_FORMS, RECORD_FORMS } from '../apel/forms.js';
import { enveloped, type Form } from '../apel/message.js';
import { scored, scoredTotals } from '../apel/past-benchmark.js';
import { isMonthly, type JobFormat, type SummaryFormat } from '../formats.js';
import { monthNameOf } from '../months.js';
import type { Benchmark, UsageRecord } from '../record.js';
import { Warnings } from '../warnings.js';
import type { Due, Outbox } from './outbox.js';

/** Resolves once the message is safe. Fails with `too-large` if a smaller one might be taken. */
export type Receiver = (message: string, channel: 'grid' | 'cloud') => Promise<void>;

interface PublishOptions {
  readonly format: JobFormat | SummaryFormat;
  readonly accelerators: boolean;
  /** For the records that were sealed with none. */
  readonly pastBenchmark?: Benchmark;
}

export interface Outcome {
  readonly records: number;
  readonly messages: number;
  /** Why records stay in the outbox, and the remedy. */
  readonly held: readonly string[];
  readonly warnings: readonly string[];
  /** What these stopped is still in the outbox. */
  readonly failures: readonly string[];
}

const RECORDS_PER_MESSAGE = 500;

/** What would make APEL reject a record, and the rest of its message with it. All else is mended in writing. */
export function obstacleOf({ benchmark, endTime }: UsageRecord, options: PublishOptions): string | undefined {
  if (!(benchmark ?? options.pastBenchmark))
    return 'Sealed with no benchmark: set accounting.publish.pastBenchmark to the score that such jobs had';
  // APEL allows a job two days, but not a summary of next month.
  if (endTime > toSeconds(Date.now()))
    return 'Ends in the future, and is published once that time has come: check the clocks';
  return undefined;
}

/** One byte outside ASCII stops ssmsend at that message for good, and an empty message stops APEL's loader. */
export function checkMessage(message: string): void {
  if (!/\S/.test(message)) throw new CremaError('invalid-input', 'an APEL message must not be empty');
  if (/[^ -~\n]/.test(message))
    throw new CremaError('invalid-input', 'an APEL message must be lines of ASCII');
}

/** One pass over an outbox. */
export class Publication {
  readonly #held = new Warnings();
  readonly #frozen: string[] = [];
  readonly #warnings = new Warnings();
  readonly #failures: string[] = [];
  readonly #counts = { records: 0, messages: 0 };

  constructor(
    private readonly outbox: Outbox,
    private readonly receiver: Receiver,
    private readonly options: PublishOptions,
  ) {}

  async run(): Promise<Outcome> {
    const fail = (error: unknown) => void this.#failures.push(messageOf(error));
    await this.#records()
      .then(() => this.#months())
      .catch(fail);
    await this.#cloudMessages().catch(fail);
    const [held, warnings] = [[...this.#held.messages(), ...this.#frozen], this.#warnings.messages()];
    return { ...this.#counts, held, warnings, failures: this.#failures };
  }

  async #records(): Promise<void> {
    const { format, accelerators, pastBenchmark } = this.options;
    for (const batch of this.outbox.batches(RECORDS_PER_MESSAGE)) {
      const [ready, held]: [Due[], Due[]] = [[], []];
      for (const due of batch) {
        const obstacle = obstacleOf(due.record, this.options);
        if (obstacle !== undefined) this.#held.add(obstacle, due.record);
        (obstacle === undefined ? ready : held).push(due);
      }
      const records = ready.map(({ record }) => scored(record, pastBenchmark));
      if (!isMonthly(format)) await this.#send(RECORD_FORMS[format], records);
      if (accelerators) await this.#send(RECORD_FORMS.accelerator, records);
      await this.outbox.settle(ready, held);
      this.#counts.records += ready.length;
    }
  }

  async #months(): Promise<void> {
    const { format, pastBenchmark } = this.options;
    for (const month of this.outbox.months()) {
      if (this.outbox.isFrozen(month)) {
        this.#frozen.push(
          `The totals of ${monthNameOf(month)} are not sent: since a restore, APEL may have larger ones. To replace them all the same, use crema usage republish --replace-totals`,
        );
        await this.outbox.settleMonth(month);
        continue;
      }
      const totals = this.outbox.totalsOf(month).map((each) => scoredTotals(each, pastBenchmark));
      const ready = totals.filter(({ kind }) => kind.benchmark);
      if (isMonthly(format)) await this.#send(MONTH_FORMS[format], ready);
      // Held records count too, so that APEL's monitoring shows that they are missing.
      await this.#send(MONTH_FORMS.sync, totals);
      await this.outbox.settleMonth(month);
    }
  }

  async #cloudMessages(): Promise<void> {
    for (const { id, text } of this.outbox.cloudMessages()) {
      try {
        await this.#deliver(text, 'cloud');
        await this.outbox.settleCloudMessage(id);
      } catch (error) {
        if (codeOf(error) !== 'too-large') throw error;
        this.#failures.push(messageOf(error));
      }
    }
  }

  async #send<Input>(form: Form<Input>, inputs: readonly Input[]): Promise<void> {
    const entries = [...form.entries(inputs, this.#warnings)];
    for (let size = RECORDS_PER_MESSAGE; entries.length > 0;) {
      const some = entries.slice(0, size);
      try {
        await this.#deliver([...enveloped(form, some)].join(''), 'grid');
        entries.splice(0, size);
      } catch (error) {
        if (codeOf(error) !== 'too-large' || some.length === 1) throw error;
        size = Math.ceil(some.length / 2);
      }
    }
  }

  async #deliver(message: string, channel: 'grid' | 'cloud'): Promise<void> {
    checkMessage(message);
    await this.receiver(message, channel);
    this.#counts.messages += 1;
  }
}
