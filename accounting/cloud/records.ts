// APEL's records of virtual machines: cloud v0.4, and EGI's accelerator records.
import type { CloudDevices } from '../../accelerators/flavours.js';
import { cardFractionOf } from '../../accelerators/mig.js';
import { ACCELERATOR_ENVELOPE, ACCELERATOR_TYPES } from '../apel/accelerator.js';
import { decimal, entriesOf, type Fields, linesOf, type Note, text, whole } from '../apel/fields.js';
import { type Envelope, enveloped, textEnvelope } from '../apel/message.js';
import { monthAround, monthOf, type Span } from '../months.js';
import type { Machine, Remark } from './machines.js';

/** As many as cASO sends. The outbox cannot split a message that AMS finds too large. */
const RECORDS_PER_MESSAGE = 100;

/** A machine as it was at `time`. APEL files it under the month of that time, and takes off the month before. */
interface Snapshot extends Machine {
  readonly time: number;
  readonly wallSeconds: number;
}

const time = <Row>(valueOf: (row: Row) => number | undefined) => whole(valueOf, Number.MAX_SAFE_INTEGER);

/** A list says nothing of CPU time, or of how long a machine was stopped. */
const CLOUD_FIELDS: Fields<Snapshot> = {
  RecordCreateTime: time((vm) => vm.time),
  VMUUID: text((vm) => vm.server.id),
  SiteName: text((vm) => vm.site),
  MachineName: text((vm) => vm.server.name ?? vm.server.id),
  LocalUserId: text((vm) => vm.server.user),
  LocalGroupId: text((vm) => vm.server.project),
  FQAN: text((vm) => vm.vo),
  Status: text((vm) => vm.status),
  // A start that moved with each launch would make APEL's monthly differences negative.
  StartTime: time((vm) => vm.server.createdAt),
  EndTime: time((vm) => (vm.status === 'completed' ? vm.time : undefined)),
  WallDuration: whole((vm) => vm.wallSeconds),
  CpuCount: whole((vm) => vm.cpus),
  Memory: whole((vm) => vm.memoryMiB),
  Disk: whole((vm) => vm.diskGiB),
  ImageId: text((vm) => vm.server.image),
  CloudType: text(() => 'OpenStack'),
};

/** One device of one machine in one month. */
interface Holding {
  readonly vm: Machine;
  readonly device: CloudDevices;
  readonly index: number;
  readonly span: Span;
}

/** The host cannot see into a machine, so there is no ActiveDuration. */
const ACCELERATOR_FIELDS: Fields<Holding> = {
  MeasurementMonth: whole(({ span }) => monthOf(span[0]).month),
  MeasurementYear: whole(({ span }) => monthOf(span[0]).year),
  AssociatedRecordType: text(() => 'cloud'),
  // It should be the VMUUID, but is part of APEL's key: a second device would replace the first.
  AssociatedRecord: text(({ vm, index }) => (index === 0 ? vm.server.id : `${vm.server.id}/${index}`)),
  FQAN: text(({ vm }) => vm.vo ?? 'unknown'),
  SiteName: text(({ vm }) => vm.site),
  Count: decimal(({ device }) => cardFractionOf(device.model) ?? 1),
  AvailableDuration: whole(({ span: [from, until] }) => until - from),
  Type: text(({ device }) => ACCELERATOR_TYPES[device.model.type]),
  // A flavour does not say what part of a card a vGPU is, so it must not be added to whole cards.
  Model: text(({ device: { model, virtualization } }) =>
    virtualization === 'vgpu' ? `${model.name ?? ''} vGPU`.trim() : model.name,
  ),
};

/** The parts of the time held that lie in each UTC month. */
function* monthsOf({ heldFrom, heldUntil }: Machine): Iterable<Span> {
  for (let from = heldFrom; from < heldUntil; from = monthAround(from)[1])
    yield [from, Math.min(monthAround(from)[1], heldUntil)];
}

function* cloudEntries(vm: Machine, note: Note): Iterable<string> {
  const entry = (status: Machine['status'], time: number, until: number) =>
    linesOf(CLOUD_FIELDS, { ...vm, status, time, wallSeconds: until - vm.server.createdAt }, note);
  for (const [from, until] of monthsOf(vm)) {
    if (until === monthAround(from)[1]) yield entry('started', until - 1, until);
  }
  yield entry(vm.status, vm.heldUntil, vm.heldUntil);
}

function* acceleratorEntries(vm: Machine, note: Note): Iterable<string> {
  const devices = vm.devices.flatMap((device) => Array<CloudDevices>(device.count).fill(device));
  for (const span of monthsOf(vm)) {
    for (const [index, device] of devices.entries())
      yield JSON.stringify(
        Object.fromEntries(entriesOf(ACCELERATOR_FIELDS, { vm, device, index, span }, note)),
      );
  }
}

const FORMS = {
  cloud: { envelope: textEnvelope('APEL-cloud-message: v0.4'), entriesOf: cloudEntries },
  accelerator: { envelope: ACCELERATOR_ENVELOPE, entriesOf: acceleratorEntries },
};

export type CloudFormat = keyof typeof FORMS;

/** The text of each record, for every month since each machine started, and what goes around them. */
export function cloudRecords(
  machines: readonly Machine[],
  format: CloudFormat,
  remark: Remark,
): { envelope: Envelope; entries: Iterable<string> } {
  const form = FORMS[format];
  function* entries() {
    for (const vm of machines) yield* form.entriesOf(vm, (flaw) => remark(flaw, vm.server));
  }
  return { envelope: form.envelope, entries: entries() };
}

/** The same records as whole messages, to publish. */
export function cloudMessages(machines: readonly Machine[], format: CloudFormat, remark: Remark): string[] {
  const { envelope, entries } = cloudRecords(machines, format, remark);
  const all = [...entries];
  return Array.from({ length: Math.ceil(all.length / RECORDS_PER_MESSAGE) }, (_, index) =>
    [...enveloped(envelope, all.slice(index * RECORDS_PER_MESSAGE, (index + 1) * RECORDS_PER_MESSAGE))].join(
      '',
    ),
  );
}
