import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { MAX_REPORT_BYTES, parseReport, type WrapperResult } from '../../blah/wrapper/report.js';
import type { HostCredential } from '../../ce-server/host-credential.js';

/**
 * Takes the CE's place for the test job, which no server knows. The job has no files to fetch, so an empty answer does
 * for each of its requests.
 */
export class Listener {
  result?: WrapperResult;
  stdout = '';
  readonly #server;

  constructor(
    { cert, key }: HostCredential,
    private readonly secret: string,
  ) {
    this.#server = createServer({ cert, key }, (request, response) => {
      this.#answer(request, response).catch(() => response.destroy());
    });
  }

  /** Gives the port, which the system chooses in place of 0. */
  async listen(host: string, port: number): Promise<number> {
    await once(this.#server.listen(port, host), 'listening');
    return (this.#server.address() as AddressInfo).port;
  }

  close(): void {
    this.#server.close().closeAllConnections();
  }

  async #answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    // The jobs of a server that is down call here too. They wait after a 503, and would give up after a 401.
    if (request.headers.authorization !== `Bearer ${this.secret}`) return void response.writeHead(503).end();
    let body = '';
    for await (const chunk of request) body = (body + String(chunk)).slice(0, MAX_REPORT_BYTES);
    const { pathname, searchParams } = new URL(request.url ?? '', 'https://ce');
    const report = pathname.endsWith('/report') ? parseReport(body) : undefined;
    if (report && report.outcome !== 'started') this.result = report;
    if (pathname.endsWith('/output') && searchParams.get('name') === 'stdout') this.stdout = body;
    response.end();
  }
}
