// Stands between a CE and the lab's API server, and passes everything on until a test sets a fault.
import { once } from 'node:events';
import { appendFileSync } from 'node:fs';
import { Agent, createServer, request } from 'node:https';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

const SPOILT = {
  fails: () => ({ status: 504, type: 'text/plain', body: 'upstream timed out' }),
  isHtml: () => ({ status: 200, type: 'text/html', body: '<html>Bad Gateway</html>' }),
  isCut: (answer) => ({ ...answer, body: answer.body.subarray(0, 25) }),
};

/** The step that completes a submit. */
const isRelease = ({ method, body }) => method === 'PATCH' && body.includes('"crema/incomplete":null');

export class Gateway {
  requests = 0;
  /** Is given a request and the function that passes it on, and gives the answer, or nothing to hang up. */
  fault;

  async listen(port, upstreamPort, { cert, key }) {
    const agent = new Agent({ ca: cert, keepAlive: true });
    const pass = async ({ method, url, headers, body }) => {
      const outgoing = request({ host: '127.0.0.1', port: upstreamPort, method, path: url, headers, agent });
      const [response] = await once(outgoing.end(body), 'response');
      return {
        status: response.statusCode,
        type: response.headers['content-type'],
        body: await buffer(response),
      };
    };
    const serve = async (incoming, response) => {
      this.requests++;
      const { method, url, headers } = incoming;
      const asked = {
        method,
        url,
        headers: { ...headers, 'accept-encoding': 'identity' },
        body: await buffer(incoming),
      };
      const answer = await (this.fault ?? ((_, go) => go()))(asked, () => pass(asked));
      if (!answer) return void response.destroy();
      response.writeHead(answer.status, { 'Content-Type': answer.type }).end(answer.body);
    };
    this.server = createServer({ cert, key, keepAliveTimeout: 90_000 }, (incoming, response) =>
      serve(incoming, response).catch(() => response.destroy()),
    );
    await once(this.server.listen(port, '127.0.0.1'), 'listening');
  }

  close() {
    this.server?.close().closeAllConnections();
  }

  // The rest is as test/conformance/faults.ts takes it.

  spoilStatus(how) {
    const isStatus = ({ method, url }) => method === 'GET' && url.includes('/jobs?');
    this.fault = how && (async (asked, go) => (isStatus(asked) ? SPOILT[how](await go()) : go()));
  }

  loseSubmitAnswers(file) {
    this.fault = async (asked, go) => {
      const answer = await go();
      return isRelease(asked) ? appendFileSync(file, 'x\n') : answer;
    };
  }

  delaySubmits(file) {
    this.fault = async (asked, go) => {
      if (isRelease(asked)) await sleep(1000, appendFileSync(file, 'x\n'));
      return go();
    };
  }

  /** Gives the function that tells how many requests there have been. */
  counter() {
    return () => this.requests;
  }
}
