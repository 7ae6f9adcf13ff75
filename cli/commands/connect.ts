import { Command, InvalidArgumentError } from 'commander';
import { clientOfJob, outcomeOf } from '../jobs.js';
import { type CommonOptions, examples, jobArgument, jsonOption, resourceOption } from '../options.js';
import { untilSignalled } from '../signals.js';
import { note, print, printJson, warn } from '../terminal.js';

function portNumber(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError('It must be a port, up to 65535.');
}

export const connect = new Command('connect')
  .description('forward a local port to a job that has Service = true, until the job ends or Ctrl-C')
  .addArgument(jobArgument())
  .option('-p, --port <port>', 'the port on 127.0.0.1 (default: a free one)', portNumber)
  .addOption(jsonOption())
  .addOption(resourceOption())
  .addHelpText(
    'after',
    examples('crema connect $(crema submit jupyterlab.jdl)', 'crema connect --port 8888 $id'),
  )
  .action(async (id: string, options: CommonOptions & { readonly port?: number }) => {
    const client = await clientOfJob(id, options);
    const forwarding = await client.connect(id, {
      port: options.port,
      onWaiting: (reason) => note(`Waiting: ${reason}`),
      onProblem: warn,
    });
    const { port, secret } = forwarding;
    const stop = new AbortController();
    const interrupted = untilSignalled();
    const url = `http://127.0.0.1:${port}/?token=${secret}`;
    if (options.json) printJson({ url, port, secret });
    else print(url);
    note('Open this in a browser. If the service asks for a password, it is the token. Ctrl-C disconnects.');

    try {
      const ended = await Promise.race([interrupted, client.wait(id, { signal: stop.signal })]);
      note(
        ended ? `The job has ended: ${outcomeOf(ended)}` : `The job runs on; end it with crema cancel ${id}`,
      );
    } finally {
      stop.abort();
      forwarding.close();
    }
  });
