// A user's program: it is compiled and run where Crema is installed, and never in the checkout.
import { Client, CremaError, discover, type JobStatus } from 'crema/client';
import { formatDiagnostic, JdlError, parseJdl, type JobSpec } from 'crema/jdl';

const spec: JobSpec = parseJdl('Executable = "/bin/true"; GPUNumber = 2;').spec;

export function misuse(ce: Client): void {
  // @ts-expect-error A state is one of CREAM's, and so not `any`.
  const state: JobStatus['state'] = 'FINISHED';
  // @ts-expect-error A description is text.
  void ce.submit(spec, state);
}

const names = [Client, CremaError, discover, formatDiagnostic, JdlError].map(({ name }) => name);
console.log(JSON.stringify({ gpus: spec.resources.gpu?.count, names }));
