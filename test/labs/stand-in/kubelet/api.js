// The stand-in's own way to the API server, so that it shares no code with what it tests.
import { once } from 'node:events';
import { Agent, request } from 'node:https';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

export function apiAt({ port, ca, token }) {
  const agent = new Agent({ ca, keepAlive: true });

  async function open(method, path, body) {
    const headers = {
      Authorization: `Bearer ${token}`,
      'Content-Type': method === 'PATCH' ? 'application/strategic-merge-patch+json' : 'application/json',
      ...(body && { 'Content-Length': Buffer.byteLength(JSON.stringify(body)) }),
    };
    const outgoing = request({ host: '127.0.0.1', port, method, path, headers, agent });
    const [response] = await once(outgoing.end(body && JSON.stringify(body)), 'response');
    outgoing.on('error', () => {});
    return response;
  }

  /** Gives `undefined` for what does not exist. */
  async function ask(method, path, body) {
    const response = await open(method, path, body);
    const answer = await text(response);
    if (response.statusCode === 404) return undefined;
    if (response.statusCode >= 300) throw new Error(`${method} ${path}: ${answer}`);
    return JSON.parse(answer);
  }

  /**
   * For ever. A watch that is opened again begins with all that exists. Version 0 is whatever the server's cache has:
   * with none, the server first waits for a report of progress, which the lab's etcd is too old to give on request.
   */
  async function watch(path, onEvent) {
    for (; ; await sleep(200)) {
      try {
        const input = await open('GET', `${path}&watch=true&resourceVersion=0`);
        if (input.statusCode !== 200) throw new Error(`watch ${path}: ${await text(input)}`);
        for await (const line of createInterface({ input })) {
          const event = JSON.parse(line);
          if (event.type === 'ERROR') console.error(`watch ${path}: ${event.object.message}`);
          else onEvent(event);
        }
      } catch (error) {
        console.error(error.message);
      }
    }
  }

  return { ask, watch };
}
